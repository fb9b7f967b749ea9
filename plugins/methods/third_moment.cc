#include <facelab/inverse_regression.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

/// Returns n_i² T_iᵀ T_i (k × k) for the `deviations` of one class (k × n_i). It uses their Gram
/// matrix or T_i itself, whichever is smaller.
arma::mat compute_squared_third_moment(const arma::mat& deviations) {
  if (deviations.n_cols <= deviations.n_rows * deviations.n_rows)
    return deviations * arma::square(deviations.t() * deviations) * deviations.t();
  arma::mat sum(deviations.n_rows, deviations.n_rows);
  for (Index k = 0; k < deviations.n_rows; ++k) {
    const arma::mat block = (deviations.each_row() % deviations.row(k)) * deviations.t();
    sum += block * block;
  }
  return sum;
}

arma::mat compute_matrix(const Slices& slices) {
  arma::mat sum(slices.dimension_count(), slices.dimension_count());
  for (Index i = 0; i < slices.class_count(); ++i) {
    const arma::mat deviations = slices.compute_deviations(i);
    sum += slices.class_fraction(i) / std::pow(deviations.n_cols, 2) *
           compute_squared_third_moment(deviations);
  }
  return sum;
}

constexpr InverseRegression kThirdMoment = {.compute_matrix = compute_matrix};

}  // namespace

FACELAB_PLUGIN() {
  return make_inverse_regression_plugin<kThirdMoment>(
      "third-moment", "Inverse third moments: directions in which the classes are skewed",
      "Projects onto the leading eigenvectors of M = Σ f_i T_iᵀ T_i, computed from the whitened "
      "leading principal components (Yin and Cook 2003). T_i is the mean of (d ⊗ d) dᵀ over the "
      "deviations d of class i from its mean.",
      "Third moment");
}
