#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kVariance =
    Real("variance", "The fraction of the within-class variance that the projection removes.")
        .between(0, 1)
        .by_default(1);

/// Returns an orthonormal basis, in PCA coordinates, for the complement of the leading eigenvectors
/// of S_w that explain `variance_fraction` of its trace.
arma::mat compute_extended_null_space(const TrainingSet& training, double variance_fraction) {
  const arma::mat deviations = training.within_class(training.components().scores);
  const Eigen within = eigen(deviations * deviations.t());
  const Index removed_count =
      count_for_fraction(within.values.head(training.within_rank()), variance_fraction);
  if (removed_count == within.values.n_elem) {
    decline("variance={} projects all {} dimensions away; lower it", variance_fraction,
            removed_count);
  }
  return within.vectors.tail_cols(within.values.n_elem - removed_count);
}

/// Returns the common vectors of the first 8 classes, as the paper shows them: the uncentered class
/// means, projected onto the null space of S_w.
arma::mat compute_common_vectors(const TrainingSet& training, const arma::mat& null_space) {
  const PrincipalAxes& pca = training.principal_axes();
  const arma::mat means = training.class_means().head_cols(std::min<Index>(training.classes(), 8));
  const arma::mat pca_means =
      pca.axes.empty() ? arma::mat(means.head_rows(pca.rank())) : pca.axes.t() * means;
  return means - pca.to_basis(pca_means - null_space * (null_space.t() * pca_means));
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const double variance_fraction = settings[kVariance];
  const arma::mat null_space = variance_fraction < 1
                                   ? compute_extended_null_space(training, variance_fraction)
                                   : require_null_space(training);
  Model model = make_projection_model(
      training, compute_class_mean_axes(training, null_space, false), settings);
  model.pictures = [&training, null_space] {
    return std::vector<Pictures>{{"Common vectors", compute_common_vectors(training, null_space)}};
  };
  return model;
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const MemoryNeeds base_estimate = estimate_discriminant_memory(size, settings);
  if (settings[kVariance] == 1) return base_estimate;
  return {.kept = size.of_square(),
          .working = base_estimate.working + size.of_samples() + 4 * size.of_square(),
          .features = base_estimate.features};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "dcv",
          .summary = "Discriminative common vectors",
          .manual =
              "Projects onto the null space of S_w, where all training samples of a class coincide "
              "in one common vector, and then onto the principal axes of those vectors (Cevikalp "
              "et al. 2005). With `variance` below 1, the eigenvectors of S_w with the smallest "
              "eigenvalues are added to the null space, so the method also applies to data with "
              "more samples than features.",
          .parameters = {kDimensions, kVariance},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_memory},
          .title = "DCV"};
}
