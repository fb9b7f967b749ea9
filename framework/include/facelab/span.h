#pragma once

#include "facelab/training_set.h"

namespace facelab {

/// Span coordinates: Euclidean coordinates for n samples that are known only by their Gram matrix,
/// as in kernel PCA.
///
/// There are rank + 2 axes: the training samples' principal axes; the direction of the component of
/// their mean that is orthogonal to those; and one that is zero for training samples and holds a
/// probe's distance from their span. Norms, and distances and angles to training samples, are
/// preserved. Those between two probes are not.
class Span {
 public:
  /// Below this compute_relative_variance(), centering a Gram matrix loses its small eigenvalues.
  static constexpr double kMinAccurateVariance = 1e-4;

  /// `gram` is n × n. Declines if all the samples are equal, or as check_relative_variance() does.
  ///
  /// With `axis_count`, it may keep only the leading principal axes, but more than `axis_count` of
  /// them. Only the coordinates along those are then meaningful.
  explicit Span(arma::mat gram, std::optional<Index> axis_count = {});

  /// Converts `gram` to that of the samples minus their mean. Returns mean_products().
  static arma::vec center_gram(arma::mat& gram);

  /// The samples' total variance divided by their mean squared norm. Centering `gram` loses
  /// −log₁₀ of this many digits.
  static double compute_relative_variance(const arma::mat& gram);

  /// Declines if centering `gram` would lose more than 8 digits.
  static void check_relative_variance(const arma::mat& gram);

  /// The coordinates of the training samples: (rank + 2) × n.
  arma::mat compute_training_coordinates() const;

  /// The scatter along each principal axis: rank × 1.
  const arma::vec& scatter() const { return scatter_; }

  /// The scatter along the principal axes that are not kept.
  double omitted_scatter() const { return omitted_scatter_; }

  /// The coordinates of m probes, (rank + 2) × m, from `gram`, their n × m inner products with the
  /// training samples, and from their squared norms.
  arma::mat transform(arma::mat gram, const arma::rowvec& probe_squared_norms) const;

  /// The n × k coefficients that give `vectors`, (rank + 2) × k, as linear combinations of the
  /// training samples. The last coordinate is ignored.
  arma::mat compute_weights(const arma::mat& vectors) const;

  /// The same for the principal axes `axes`, at no cost.
  arma::mat compute_axis_weights(const arma::span& axes) const;

  /// The inner product of the training mean with each training sample: n × 1.
  const arma::vec& mean_products() const { return mean_products_; }

 private:
  arma::mat axes_;  // Coefficients of the centered training samples: n × rank.
  arma::vec scatter_;
  double omitted_scatter_ = 0;
  arma::vec mean_products_;
  arma::uvec zero_samples_;  // Those of norm 0, which centering would turn into rounding error.
  arma::vec mean_;           // Along the principal axes.
  double mean_residual_norm_ = 0;  // Of the mean's component orthogonal to those axes.
};

/// For a plugin that normalizes samples. Span coordinates drop components that are tiny relative to
/// the largest norm, so this declines if the directions of much shorter samples may have been lost.
void check_short_samples(const TrainingSet& training);

}  // namespace facelab
