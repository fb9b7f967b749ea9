// The coordinate systems in which a plugin can receive its samples.

#pragma once

#include "data/samples/batch.h"

namespace facelab {

/// An isometry from the features of a training set, and of probes, to coordinates.
class CoordinateMap {
 public:
  /// The map y ↦ basisᵀ (y − training mean), to k features.
  struct Projector {
    std::function<arma::mat()> project_training;                 ///< k × sample_count.
    std::function<arma::mat(const ProbeBatch&)> project_probes;  ///< k × probe_count.
  };

  virtual ~CoordinateMap() = default;

  /// The coordinates of the training samples.
  const std::shared_ptr<const SampleStorage>& storage() const { return storage_; }

  /// The coordinates of `probes`: coordinate_count × probes.size(). `products` holds the same
  /// probes, and is read only for its Gram matrix and squared norms.
  virtual arma::mat transform(const Batch& probes, const ProbeBatch& products) const = 0;

  /// Converts `vectors` in the training samples' span (coordinate_count × k) to feature_count × k.
  virtual arma::mat inverse_transform(const arma::mat& vectors) const = 0;

  /// `training` has this map's storage, and `basis` is coordinate_count × k. The result refers to
  /// both, and to this map.
  virtual Projector make_projector(const TrainingSet& training, const arma::mat& basis) const;

  /// Whether the coordinates come from the Gram matrix and preserve all of it, as
  /// TrainingSet::has_fast_gram() requires. `labels` are the training samples'.
  virtual bool preserves_gram(const arma::uvec& /*labels*/) const { return false; }

 protected:
  std::shared_ptr<const SampleStorage> storage_;  ///< Set by each subclass's constructor.
};

/// The identity.
std::unique_ptr<CoordinateMap> make_feature_map(const Batch& samples);

/// Span coordinates (facelab/span.h), for fewer samples than features. Unless
/// `needs_principal_axes`, the span may have any orthonormal axes, which costs a tenth as much.
std::unique_ptr<CoordinateMap> make_span_map(const Batch& samples, bool needs_principal_axes);

/// Whether distances between `samples` keep their precision when they are computed from inner
/// products. That fails for samples far from the origin, and for features of different scales.
bool has_accurate_gram(const Batch& samples);

}  // namespace facelab
