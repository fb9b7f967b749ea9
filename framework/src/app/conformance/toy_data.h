#pragma once

// Small data for check-plugin.

#include "pipeline/training_data.h"

namespace facelab {

struct ToyData {
  std::string name;
  LabeledSamples train;  ///< Its classes run from 0.
  Batch probes;
  arma::uvec probe_indices;  ///< They identify the probes' random streams.

  ToyData with_probes(const arma::uvec& positions) const {
    return {name, train, probes.subset(positions), probe_indices(positions)};
  }
};

/// Images in five classes of unequal size, with more pixels than samples. `scale` multiplies
/// their width and height.
ToyData make_ordinary_images(Index scale = 1);
/// A table with more samples than features.
ToyData make_ordinary_table();

/// Tiny classes, repeated and flat images, collinear means, extreme scales and the like.
std::vector<ToyData> make_degenerate_data();

}  // namespace facelab
