#pragma once

#include "pipeline/coordinates.h"

namespace facelab {

/// Samples with their class indices in the dataset.
struct LabeledSamples {
  Batch batch;
  arma::uvec classes;
  std::span<const std::string> class_names{};  ///< Indexed by the values of `classes`, or empty.

  LabeledSamples subset(const arma::uvec& positions) const {
    return {batch.subset(positions), classes(positions), class_names};
  }

  /// The same samples in another representation.
  LabeledSamples with_batch(Batch other) const { return {std::move(other), classes, class_names}; }
};

/// Maps the classes that occur in a training set to the labels 0 to c − 1, keeping the dataset's
/// order. A label therefore means the same class in every training set that has all the classes.
struct LabelEncoder {
  /// The arguments are as in LabeledSamples. Declines if there is only one class.
  LabelEncoder(const arma::uvec& sample_classes, std::span<const std::string> class_names);

  arma::uvec labels;               ///< For each sample.
  arma::uvec classes;              ///< For each label, ascending.
  std::vector<std::string> names;  ///< For each label; empty if `class_names` is.
};

/// Samples to fit to, with a cache of each kind of their coordinates. Thread-safe.
class TrainingData {
 public:
  explicit TrainingData(LabeledSamples samples) : samples_(std::move(samples)) {}

  const LabeledSamples& samples() const { return samples_; }

  /// The samples with their Gram cache, if has_gram_span(); otherwise as they are.
  LabeledSamples get_cached_samples() const { return samples_.with_batch(get_cached_batch_()); }

  const std::shared_ptr<const Coordinates>& get_coordinates(CoordinateKind kind) const;

 private:
  std::function<Batch()> make_batch_cache() const;

  LabeledSamples samples_;
  // Shared with the coordinates, which may outlive this object.
  std::function<Batch()> get_cached_batch_ = make_batch_cache();
  std::array<Lazy<std::shared_ptr<const Coordinates>>, 3> coordinates_;  // By CoordinateKind.
};

using TrainingDataPtr = std::shared_ptr<const TrainingData>;

}  // namespace facelab
