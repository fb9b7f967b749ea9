#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const PrincipalAxes& pca = training.principal_axes();
  const Eigen between =
      eigen_of_outer(compute_between_class_factor(training, pca.rank()), pca.scatter.back());
  if (between.values.empty()) decline("all the classes have the same mean");
  const arma::mat whitening = between.vectors.each_row() / arma::sqrt(between.values).t();
  const arma::mat deviations = training.within_class(training.scores_along(whitening));
  const Eigen within = eigen(deviations * deviations.t());
  if (rank_of(within.values, 1) < within.values.n_elem) {
    decline("the within-class scatter is singular in the range of S_b; use dcv");
  }
  const arma::vec fisher_ratios = 1 / arma::reverse(within.values);
  const arma::mat directions = whitening * arma::fliplr(within.vectors);
  return make_projection_model(
      training, {fisher_ratios, directions.each_row() % arma::sqrt(fisher_ratios).t()}, settings);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "direct-lda",
          .summary = "Linear discriminant analysis in the range of S_b",
          .manual =
              "Whitens S_b in its range, and then diagonalizes S_w there. The directions are in "
              "ascending order of within-class scatter, and scaled so that wᵀS_w w = 1 (Yu and "
              "Yang 2001).",
          .parameters = {kDimensions},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_discriminant_memory},
          .title = "Direct LDA"};
}
