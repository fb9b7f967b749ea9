// What a plugin declares before any work, so that a run stays under --memory.

#pragma once

#include <algorithm>
#include <optional>

#include "facelab/types.h"

namespace facelab {

/// The size of one fit. Counts are doubles, so that their products cannot overflow.
struct JobSize {
  double samples = 0;
  double coordinates = 0;  ///< Of each sample, as the plugin receives it.
  double classes = 0;
  double largest_class = 0;  ///< Its sample count.
  double probes = 0;         ///< The most that are mapped or scored in one call.
  double threads = 1;
  Format format{};
  bool has_fast_gram = false;  ///< TrainingSet::has_fast_gram() is expected to hold.

  double rank() const { return std::min(samples, coordinates); }

  /// These four return the bytes of a matrix of doubles.
  static double matrix(double rows, double columns) { return sizeof(double) * rows * columns; }
  double of_samples() const { return matrix(coordinates, samples); }
  double of_probes() const { return matrix(coordinates, probes); }
  double of_square() const { return matrix(rank(), rank()); }
};

/// The bytes that a plugin allocates itself. The host counts the plugin's arguments, the features
/// and scores that it returns, and what the TrainingSet computes for it.
struct MemoryNeeds {
  /// The most expensive functions of TrainingSet that the plugin calls.
  enum class Asks {
    kGram,        ///< Only labels and squared_norms(), where JobSize::has_fast_gram.
    kMeans,       ///< Moments, project() and samples_at().
    kSamples,     ///< samples().
    kAxes,        ///< principal_axes() and scores_along().
    kScores,      ///< components().
    kComponents,  ///< components() and samples().
  };

  Asks asks = Asks::kComponents;
  double kept = 0;     ///< Bytes for the lifetime of the model.
  double working = 0;  ///< Additional bytes at the peak of fitting, mapping or scoring.
  /// The maximum number of output features. By default, JobSize::rank().
  std::optional<double> features{};
  bool proposes = true;  ///< False if Method::propose returns nothing for these settings.
};

}  // namespace facelab
