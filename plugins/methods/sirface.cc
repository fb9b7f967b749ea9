#include <facelab/inverse_regression.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

arma::mat compute_factor(const Slices& slices) { return slices.compute_weighted_means(); }

/// The statistic is n times the sum of the eigenvalues of M after the `m` largest (Li 1991). It is
/// bounded, because no eigenvalue exceeds 1.
ChiSquare compute_chi_square(const Slices& slices, const Eigen& eigenpairs, Index m) {
  const auto n = static_cast<double>(slices.sample_count());
  const Index row_count = slices.dimension_count() - m;
  const Index column_count = slices.class_count() - m - 1;
  return {n * arma::accu(eigenpairs.values.tail(eigenpairs.values.n_elem - m)),
          static_cast<double>(row_count * column_count),
          n * static_cast<double>(std::min(row_count, column_count))};
}

constexpr InverseRegression kSir = {.compute_factor = compute_factor,
                                    .compute_chi_square = compute_chi_square};

}  // namespace

FACELAB_PLUGIN() {
  return make_inverse_regression_plugin<kSir>(
      "sirface", "Sliced inverse regression (SIR): directions in which class means differ",
      "Projects onto the leading eigenvectors of M = Σ f_i m_i m_iᵀ, computed from the whitened "
      "leading principal components (Ling 2003; Li 1991).",
      "Sirface");
}
