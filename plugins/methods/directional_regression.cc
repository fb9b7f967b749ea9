#include <facelab/inverse_regression.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

arma::mat compute_matrix(const Slices& slices) {
  const arma::mat b = slices.compute_between_class_covariance();
  return 2 * (slices.compute_mean_squared_moment(false) - slices.make_identity() + b * b +
              arma::trace(b) * b);
}

constexpr InverseRegression kDirectionalRegression = {.compute_matrix = compute_matrix};

}  // namespace

FACELAB_PLUGIN() {
  return make_inverse_regression_plugin<kDirectionalRegression>(
      "directional-regression",
      "Directional regression: directions in which pairwise differences depend on the classes",
      "Projects onto the leading eigenvectors of M = 2 Σ f_i (V_i + m_i m_iᵀ − I)² + 2 B² + 2 "
      "tr(B) B, where B = Σ f_i m_i m_iᵀ, computed from the whitened leading principal components "
      "(Li and Wang 2007).",
      "Directional regression");
}
