#include "facelab/span.h"

#include "facelab/error.h"
#include "sdk/numerics/lanczos.h"

namespace facelab {
namespace {

/// By BLAS, which is several times as fast as Armadillo's mean().
arma::vec compute_mean_column(const arma::mat& columns) {
  return columns * arma::vec(columns.n_cols, arma::fill::ones) /
         static_cast<double>(columns.n_cols);
}

}  // namespace

arma::vec Span::center_gram(arma::mat& gram) {
  arma::vec mean_products = compute_mean_column(gram);
  const arma::vec mean_offsets = mean_products - arma::mean(mean_products);
  parallel_for_blocks(gram.n_cols, 1 + (1 << 18) / gram.n_rows, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j)
      gram.unsafe_col(j) -= mean_offsets + mean_products[j];
  });
  return mean_products;
}

Span::Span(arma::mat gram, std::optional<Index> axis_count)
    : zero_samples_(arma::find(gram.diag() == 0)) {
  check_relative_variance(gram);
  const Index size = gram.n_rows;
  mean_products_ = center_gram(gram);
  const double mean_squared_norm = arma::mean(mean_products_);
  const arma::vec mean_offsets = mean_products_ - mean_squared_norm;

  std::optional<Eigen> leading;
  if (axis_count && prefers_truncation(*axis_count, size))
    leading = find_leading_eigenpairs(gram, round_component_count(*axis_count) + 1);
  if (leading) omitted_scatter_ = std::max(arma::trace(gram) - arma::accu(leading->values), 0.0);
  Eigen principal = leading ? std::move(*leading) : eigen(std::move(gram));
  // Centering leaves rounding errors in proportion to the mean's norm.
  const Index rank = rank_of(principal.values, 1e-3 * mean_squared_norm);
  if (rank == 0) decline("all the training samples are the same");
  scatter_ = principal.values.head(rank);
  axes_ = allocate_matrix(size, rank);
  for (Index k = 0; k < rank; ++k)
    axes_.unsafe_col(k) = principal.vectors.unsafe_col(k) * (1 / std::sqrt(scatter_[k]));

  mean_ = axes_.t() * mean_offsets;
  const double squared_residual = mean_squared_norm - arma::dot(mean_, mean_);
  mean_residual_norm_ =
      squared_residual > kRankTolerance * mean_squared_norm ? std::sqrt(squared_residual) : 0;
}

double Span::compute_relative_variance(const arma::mat& gram) {
  const double squared_norm = arma::mean(gram.diag());
  return squared_norm > 0 ? 1 - arma::mean(compute_mean_column(gram)) / squared_norm : 0;
}

void Span::check_relative_variance(const arma::mat& gram) {
  if (compute_relative_variance(gram) > 1e-8) return;
  decline(
      "all the training samples are the same, or differ too little relative to their distance from "
      "zero "
      "for this kernel; center them with z-score");
}

arma::mat Span::compute_training_coordinates() const {
  const Index rank = scatter_.n_elem;
  constexpr Index kSamplesPerCacheLine = 8;
  arma::mat coordinates = allocate_matrix(rank + 2, axes_.n_rows);
  for (Index first = 0; first < coordinates.n_cols; first += kSamplesPerCacheLine) {
    const Index end = std::min(first + kSamplesPerCacheLine, coordinates.n_cols);
    for (Index k = 0; k < rank; ++k) {
      for (Index i = first; i < end; ++i)
        coordinates.at(k, i) = axes_.at(i, k) * scatter_[k] + mean_[k];
    }
  }
  coordinates.row(rank).fill(mean_residual_norm_);
  coordinates.row(rank + 1).zeros();
  coordinates.cols(zero_samples_).zeros();
  return coordinates;
}

// With the mean m, principal axes u_k = Σ_i A_ik (x_i − m), and the unit vector v along m's
// residual r:
//   y·u_k = Σ_i A_ik (x_i − m)·(y − m) + m·u_k
//   y·v   = (y·m − Σ_k (m·u_k)(y·u_k)) / ‖r‖
// and the last coordinate is the norm of y's residual.
arma::mat Span::transform(arma::mat gram, const arma::rowvec& probe_squared_norms) const {
  const Index rank = scatter_.n_elem;
  const arma::rowvec probe_dot_mean = arma::mean(gram, 0);
  const double mean_squared_norm = arma::mean(mean_products_);
  for (Index j = 0; j < gram.n_cols; ++j) {
    gram.col(j) -= mean_products_ + (probe_dot_mean[j] - mean_squared_norm);
  }
  arma::mat coordinates = inner_products(axes_, gram);
  gram.reset();
  coordinates.each_col() += mean_;
  const arma::rowvec projected_dot_mean = mean_.t() * coordinates;
  coordinates.resize(rank + 2, coordinates.n_cols);
  if (mean_residual_norm_ > 0)
    coordinates.row(rank) = (probe_dot_mean - projected_dot_mean) / mean_residual_norm_;
  const arma::rowvec squared_distance = probe_squared_norms - squared_norms(coordinates);
  coordinates.row(rank + 1) = arma::sqrt(arma::clamp(squared_distance, 0, arma::datum::inf));
  coordinates.cols(arma::find(probe_squared_norms == 0)).zeros();
  return coordinates;
}

arma::mat Span::compute_weights(const arma::mat& vectors) const {
  const Index rank = scatter_.n_elem;
  arma::rowvec mean_weights(vectors.n_cols);
  if (mean_residual_norm_ > 0) mean_weights = vectors.row(rank) / mean_residual_norm_;
  arma::mat result = axes_ * (vectors.head_rows(rank) - mean_ * mean_weights);
  result.each_row() += mean_weights / static_cast<double>(result.n_rows) - arma::mean(result, 0);
  return result;
}

arma::mat Span::compute_axis_weights(const arma::span& axes) const {
  arma::mat result = axes_.cols(axes);
  result.each_row() -= arma::mean(result, 0);
  return result;
}

void check_short_samples(const TrainingSet& training) {
  constexpr double kMaxNormRatio = 1000;
  // A span that has dropped nothing has more coordinates than samples.
  if (training.coordinates() > training.size() ||
      training.coordinates() == training.format().features())
    return;
  const arma::vec norms = arma::sqrt(arma::nonzeros(training.squared_norms()));
  if (norms.empty() || norms.max() < kMaxNormRatio * norms.min()) return;
  decline(
      "the samples' norms differ by a factor of over {}, so the directions of the smallest would "
      "be lost; "
      "add the step unit-length",
      kMaxNormRatio);
}

}  // namespace facelab
