#include <facelab/inverse_regression.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

arma::mat compute_matrix(const Slices& slices) {
  const arma::mat pooled_covariance =
      slices.make_identity() - slices.compute_between_class_covariance();
  return slices.compute_mean_squared_moment() - pooled_covariance * pooled_covariance;
}

constexpr InverseRegression kSirII = {.compute_matrix = compute_matrix};

}  // namespace

FACELAB_PLUGIN() {
  return make_inverse_regression_plugin<kSirII>(
      "sir-ii",
      "Second-moment sliced inverse regression: directions in which class covariances differ",
      "Projects onto the leading eigenvectors of M = Σ f_i (V_i − V)², where V = Σ f_i V_i, "
      "computed from the whitened leading principal components (Li 1991). It ignores differences "
      "between the class means.",
      "SIR-II");
}
