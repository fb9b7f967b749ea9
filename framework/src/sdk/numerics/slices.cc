#include "facelab/inverse_regression.h"

namespace facelab {

Slices::Slices(arma::mat whitened, const arma::vec& class_sizes)
    : whitened_(std::move(whitened)),
      class_fractions_(class_sizes / static_cast<double>(whitened_.n_cols)),
      class_offsets_(class_sizes.n_elem + 1),
      class_means_(whitened_.n_rows, class_sizes.n_elem) {
  for (Index i = 0; i < class_count(); ++i) {
    class_offsets_[i + 1] = class_offsets_[i] + static_cast<Index>(class_sizes[i]);
    double* mean = class_means_.colptr(i);
    for (Index j = class_offsets_[i]; j < class_offsets_[i + 1]; ++j) {
      for (Index k = 0; k < whitened_.n_rows; ++k) mean[k] += whitened_.at(k, j);
    }
  }
  class_means_.each_row() /= class_sizes.t();
}

arma::mat Slices::compute_deviations(Index i) const {
  arma::mat result = whitened_.cols(class_offsets_[i], class_offsets_[i + 1] - 1);
  for (Index j = 0; j < result.n_cols; ++j) {
    for (Index k = 0; k < result.n_rows; ++k) result.at(k, j) -= class_means_.at(k, i);
  }
  return result;
}

arma::mat Slices::compute_weighted_means() const {
  return class_means_.each_row() % arma::sqrt(class_fractions_).t();
}

arma::mat Slices::compute_between_class_covariance() const {
  const arma::mat means = compute_weighted_means();
  return means * means.t();
}

arma::mat Slices::compute_mean_squared_moment(bool centered) const {
  // (D Dᵀ)² = (D Dᵀ D) Dᵀ. Classes with at most k samples are collected in that factored form, so
  // that one large matrix product sums them.
  arma::mat sum(dimension_count(), dimension_count());
  arma::mat left;
  arma::mat right;
  for (Index i = 0; i < class_count(); ++i) {
    const arma::span columns(class_offsets_[i], class_offsets_[i + 1] - 1);
    const arma::mat samples = centered ? compute_deviations(i) : whitened_.cols(columns);
    const double weight = class_fraction(i) / std::pow(samples.n_cols, 2);
    if (samples.n_cols > samples.n_rows) {
      const arma::mat moment = samples * samples.t();
      sum += weight * moment * moment;
      continue;
    }
    if (left.empty()) right = left.zeros(arma::size(whitened_));
    left.cols(columns) = samples * arma::mat(weight * samples.t() * samples);
    right.cols(columns) = samples;
  }
  if (!left.empty()) sum += left * right.t();
  return sum;
}

}  // namespace facelab
