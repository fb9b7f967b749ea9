#pragma once

#include "data/samples/batch.h"
#include "experiment/experiment.h"

namespace facelab {

enum class Side { kTrain, kTest };

/// The steps of a noise chain that apply to one side of a split, without the harmless ones.
class Corruption {
 public:
  Corruption(const Chain& noise, Side side);

  /// False if it is empty, or changes only labels.
  bool changes_values() const;

  /// Key() if it is empty.
  Key key() const;

  /// Equal for corruptions that make the same samples from the same random stream, whatever their
  /// `apply_to`. Key() unless changes_values().
  Key compute_output_key() const;

  /// Returns the corrupted `batch`. A sample's random numbers depend only on `random` and on its
  /// entry of `sample_indices`, its index in the dataset, so they are the same for every method and
  /// noise level. `standard_deviations` are as Noise::corrupt_row takes them.
  Batch apply(const Batch& batch, const arma::uvec& sample_indices, const Random& random,
              const arma::vec& standard_deviations) const;

  /// Returns the corrupted `label`, below `class_count`, of one sample of the dataset.
  Index relabel(Index label, Index class_count, const Random& random, Index sample_index) const;

 private:
  struct Step {
    PluginSpecPtr spec;
    Index position;  ///< In the noise chain.

    const Noise& role() const { return spec->role<Noise>(); }
    Random make_stream(const Random& random, Index sample_index) const;
    void corrupt_image(Image& image, const Random& stream) const;
    void corrupt_bytes(std::span<std::uint8_t> pixels, Index channel_count,
                       const Random& stream) const;
    Batch corrupt_rows(const Batch& table, const arma::uvec& sample_indices, const Random& random,
                       const arma::vec& standard_deviations) const;
  };

  std::vector<Step> steps_;
};

}  // namespace facelab
