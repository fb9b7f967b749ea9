// A training set and its probes, in the coordinates that a plugin receives.

#pragma once

#include "pipeline/coordinate_map.h"

namespace facelab {

enum class CoordinateKind {
  kFeatures,       ///< The features themselves.
  kPrincipalSpan,  ///< Span coordinates (facelab/span.h). For fewer samples than features.
  /// Span coordinates along any axes, for a classifier on the samples themselves; or the features,
  /// for images far from the origin. They are never computed if it reads only the Gram matrix.
  kAnySpan,
};

/// Whether `sample_count` samples of this format have span coordinates.
inline bool has_span(Index sample_count, const Format& format) {
  return sample_count < format.features();
}

/// Whether those are computed from the Gram matrix.
inline bool has_gram_span(Index sample_count, const Format& format) {
  return has_span(sample_count, format) && format.suits_inner_products();
}

/// A TrainingSet in one kind of coordinates, with the map to them. Thread-safe.
class Coordinates {
 public:
  /// `get_cached_samples` returns `samples` with their Gram cache. See TrainingSet for `labels` and
  /// `class_names`.
  Coordinates(CoordinateKind kind, Batch samples, std::function<Batch()> get_cached_samples,
              arma::uvec labels, std::vector<std::string> class_names);

  const TrainingSet& training() const { return *training_; }

  /// The training samples' features.
  const Batch& samples() const { return samples_; }

  const CoordinateMap& map() const { return *map_.get(make_map_); }

 private:
  Batch samples_;
  std::function<std::unique_ptr<CoordinateMap>()> make_map_;
  Lazy<std::unique_ptr<CoordinateMap>> map_;
  std::unique_ptr<TrainingSet> training_;
};

/// Probes for a plugin that was fitted in `coordinates`, which must outlive them.
class ProjectedProbes final : public ProbeBatch {
 public:
  ProjectedProbes(const Coordinates& coordinates, Batch probes)
      : coordinates_(coordinates), probes_(std::move(probes)) {}

  Index size() const override { return probes_.size(); }
  const arma::mat& matrix() const override;
  const arma::mat& gram() const override;
  arma::mat compute_gram_block(Index first, Index count) const override;
  const arma::rowvec& squared_norms() const override;

 private:
  const Coordinates& coordinates_;
  Batch probes_;
  Lazy<arma::mat> matrix_;
  Lazy<arma::mat> gram_;
  Lazy<arma::rowvec> squared_norms_;
};

/// Probes whose `matrix` is in the coordinates of `training` already. Refers to both arguments.
class MatrixProbes final : public ProbeBatch {
 public:
  MatrixProbes(const TrainingSet& training, const arma::mat& matrix)
      : training_(training), matrix_(matrix) {}

  Index size() const override { return matrix_.n_cols; }
  const arma::mat& matrix() const override { return matrix_; }
  const arma::mat& gram() const override;
  arma::mat compute_gram_block(Index first, Index count) const override;
  const arma::rowvec& squared_norms() const override;

 private:
  const TrainingSet& training_;
  const arma::mat& matrix_;
  Lazy<arma::mat> gram_;
  Lazy<arma::rowvec> squared_norms_;
};

}  // namespace facelab
