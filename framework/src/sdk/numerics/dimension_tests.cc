#include "sdk/numerics/dimension_tests.h"

#include <atomic>
#include <boost/math/special_functions/gamma.hpp>

#include "facelab/parallel.h"

namespace facelab {
namespace {

double compute_chi_square_p_value(double statistic, double degrees_of_freedom) {
  if (!std::isfinite(statistic)) return 0;
  return boost::math::gamma_q(degrees_of_freedom / 2, std::max(statistic, 0.0) / 2);
}

/// Returns n times the sum of the eigenvalues of M, excluding the `m` largest.
double compute_tail_statistic(const InverseRegression& method, const Slices& slices, Index m) {
  arma::mat matrix;
  if (method.compute_matrix != nullptr) {
    matrix = method.compute_matrix(slices);
  } else {
    const arma::mat factor = method.compute_factor(slices);
    matrix = factor.n_rows > factor.n_cols ? inner_products(factor) : factor * factor.t();
  }
  double sum = arma::trace(matrix);
  if (m > 0) sum -= arma::accu(arma::vec(arma::eig_sym(arma::symmatu(matrix))).tail(m));
  return static_cast<double>(slices.sample_count()) * sum;
}

/// Whitens `z` (k × n) in place, given that its first `m` rows (the head) and its other rows (the
/// tail) are each whitened. Let C be their cross-covariance. The residual of regressing the tail on
/// the head has the covariance I − C Cᵀ, which differs from I only in the m directions of C.
void rewhiten_tail(arma::mat& z, Index m) {
  const Index tail_count = z.n_rows - m;
  const arma::mat head = z.head_rows(m);
  const arma::mat cross_covariance =
      arma::mat(z * head.t()).tail_rows(tail_count) / static_cast<double>(z.n_cols);
  const Eigen squared_correlations = eigen(cross_covariance.t() * cross_covariance);
  // g is defined by (1 − s)^(−1/2) − 1 = s g(s). A linearly dependent direction is set to zero.
  arma::vec g = squared_correlations.values;
  g.transform([](double s) {
    const double root = std::sqrt(std::max(1 - s, 0.0));
    return root > 1e-6 ? 1 / (root * (1 + root)) : -1;
  });
  const arma::mat correction = cross_covariance * (squared_correlations.vectors * arma::diagmat(g) *
                                                   squared_correlations.vectors.t());
  // The update is `left_factor` times [head; Cᵀ tail], and has rank m.
  arma::mat left_factor(z.n_rows, 2 * m);
  left_factor.tail_rows(tail_count) = arma::join_rows(
      -cross_covariance - correction * (cross_covariance.t() * cross_covariance), correction);
  arma::mat right_factor(z.n_rows, 2 * m);
  right_factor.submat(0, 0, m - 1, m - 1).eye();
  right_factor.submat(m, m, arma::size(cross_covariance)) = cross_covariance;
  z += left_factor * arma::mat(right_factor.t() * z);
}

}  // namespace

Eigen decompose_candidate_matrix(const InverseRegression& method, const Slices& slices) {
  if (method.compute_matrix == nullptr) return eigen_of_outer(method.compute_factor(slices), 1e-14);
  Eigen eigenpairs = eigen(method.compute_matrix(slices));
  eigenpairs.values.tail(eigenpairs.values.n_elem - rank_of(eigenpairs.values, 1)).zeros();
  return eigenpairs;
}

DimensionTestResult run_chi_square_test(const InverseRegression& method, const Slices& slices,
                                        const Eigen& eigenpairs, Index m) {
  const auto [statistic, degrees_of_freedom, max_statistic] =
      method.compute_chi_square(slices, eigenpairs, m);
  return {{"chi-square", m, eigenpairs.values[m], statistic, degrees_of_freedom,
           compute_chi_square_p_value(statistic, degrees_of_freedom)},
          compute_chi_square_p_value(max_statistic, degrees_of_freedom)};
}

DimensionTestResult run_permutation_test(const InverseRegression& method, const Slices& slices,
                                         const arma::vec& class_sizes, const Eigen& eigenpairs,
                                         Index m, Index permutation_count, const Random& random) {
  constexpr double kTieTolerance = 1e-7;
  const double observed = compute_tail_statistic(method, slices, m);
  // The first m axes span the leading eigenvectors; any orthonormal complement is valid.
  arma::mat basis = slices.make_identity();
  arma::mat unused;
  if (m > 0) arma::qr(basis, unused, eigenpairs.vectors.head_cols(m));
  const arma::mat rotated = basis.t() * slices.whitened();

  std::atomic<Index> exceedance_count = 0;
  parallel_for(permutation_count, [&](Index permutation_index) {
    const arma::uvec order = random.branch(m).branch(permutation_index).permutation(rotated.n_cols);
    arma::mat z(arma::size(rotated), arma::fill::none);
    for (Index j = 0; j < z.n_cols; ++j) {
      for (Index k = 0; k < z.n_rows; ++k) z.at(k, j) = rotated.at(k, k < m ? j : order[j]);
    }
    if (m > 0) rewhiten_tail(z, m);
    const double statistic = compute_tail_statistic(method, Slices(std::move(z), class_sizes), m);
    if (statistic >= observed - kTieTolerance * std::max(observed, 1.0)) ++exceedance_count;
  });
  const auto statistic_count = static_cast<double>(1 + permutation_count);
  return {{"permutation", m, eigenpairs.values[m], observed, 0,
           static_cast<double>(1 + exceedance_count) / statistic_count},
          1 / statistic_count};
}

}  // namespace facelab
