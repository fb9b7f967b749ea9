#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kScaling = Choice("scaling",
                                 "The normalization of the directions w: unit norm, an orthonormal "
                                 "basis, wᵀS_t w = 1, or wᵀS_w w = 1.")
                              .among("unit orthonormal total within")
                              .by_default("unit");

Model fit(const TrainingSet& samples, const Settings& settings, Random& /*random*/) {
  const PrincipalSubspace subspace(samples, settings);
  const TrainingSet& training = subspace.training();
  Eigen solutions = compute_discriminants(
      training, training.principal_scatter().head(get_pca_dimensions(training, settings)));
  arma::mat& directions = solutions.vectors;
  if (settings.is(kScaling, "unit")) directions = arma::normalise(directions);
  if (settings.is(kScaling, "orthonormal")) directions = orthonormalize(directions);
  if (settings.is(kScaling, "within")) {
    const arma::rowvec within = compute_within_class_scatter(training, directions);
    if (within.min() < kRankTolerance) {
      decline(
          "the within-class scatter is zero along one direction, so scaling=within is undefined; "
          "lower pca_dimensions, or use another scaling");
    }
    directions.each_row() /= arma::sqrt(within);
  }
  return subspace.lift_model(make_projection_model(training, solutions, settings));
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "fisherfaces",
          .summary = "PCA followed by linear discriminant analysis",
          .manual =
              "Solves S_b w = λ S_t w in the leading `pca_dimensions` principal components "
              "(Belhumeur, Hespanha and Kriegman 1997). Accuracy can depend strongly on `scaling`: "
              "`within` amplifies directions whose within-class variance is small in the training "
              "set by chance.",
          .parameters = {kPcaDimensions, kDimensions, kScaling},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_discriminant_memory},
          .title = "Fisherfaces"};
}
