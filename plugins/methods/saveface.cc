#include <facelab/inverse_regression.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

/// Returns M = Σ f_i (I − V_i)² = I − 2 (I − B) + Σ f_i V_i².
arma::mat compute_matrix(const Slices& slices) {
  return 2 * slices.compute_between_class_covariance() + slices.compute_mean_squared_moment() -
         slices.make_identity();
}

/// The statistic is (n / 2) Σ f_i ‖Gᵀ(I − V_i)G‖², where G holds the eigenvectors of M after the
/// `m` leading ones (Shao, Cook and Weisberg 2007).
ChiSquare compute_chi_square(const Slices& slices, const Eigen& eigenpairs, Index m) {
  const Index tail_count = slices.dimension_count() - m;
  const arma::mat tail_vectors = eigenpairs.vectors.tail_cols(tail_count);
  double sum = 0;
  for (Index i = 0; i < slices.class_count(); ++i) {
    const arma::mat deviations = tail_vectors.t() * slices.compute_deviations(i);
    const arma::mat covariance =
        deviations * deviations.t() / static_cast<double>(deviations.n_cols);
    sum += slices.class_fraction(i) *
           arma::accu(arma::square(arma::eye(tail_count, tail_count) - covariance));
  }
  return {static_cast<double>(slices.sample_count()) * sum / 2,
          static_cast<double>((slices.class_count() - 1) * tail_count * (tail_count + 1)) / 2};
}

constexpr InverseRegression kSave = {.compute_matrix = compute_matrix,
                                     .compute_chi_square = compute_chi_square};

}  // namespace

FACELAB_PLUGIN() {
  return make_inverse_regression_plugin<kSave>(
      "saveface",
      "Sliced average variance estimation (SAVE): directions in which class means or covariances "
      "differ",
      "Projects onto the leading eigenvectors of M = Σ f_i (I − V_i)², computed from the whitened "
      "leading principal components (Ling 2003; Cook and Weisberg 1991).",
      "Saveface");
}
