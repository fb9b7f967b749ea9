#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kRidge = kRegularization.among("ledoit-wolf");

/// Returns the shrinkage intensity δ in (1 − δ) S + δ (tr S / p) I (Ledoit and Wolf 2004), where S
/// = Z Zᵀ / n, Z is `residuals` (one column per sample) and p is `feature_count`. δ depends only on
/// inner products, so Z may be expressed in any orthonormal basis of its span.
double compute_ledoit_wolf_shrinkage(const arma::mat& residuals, Index feature_count) {
  const auto n = static_cast<double>(residuals.n_cols);
  const arma::rowvec residual_squared_norms = squared_norms(residuals);
  const double trace = arma::accu(residual_squared_norms) / n;
  const double squared_frobenius_norm =
      arma::accu(arma::square(residuals * residuals.t())) / (n * n);
  const double estimation_error =
      (arma::dot(residual_squared_norms, residual_squared_norms) / n - squared_frobenius_norm) / n;
  const double target_distance =
      squared_frobenius_norm - trace * trace / static_cast<double>(feature_count);
  return target_distance > 0 ? std::clamp(estimation_error / target_distance, 0.0, 1.0) : 0;
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  if (!settings.is(kRidge, "ledoit-wolf")) {
    return make_projection_model(training, compute_regularized_discriminants(training, settings),
                                 settings);
  }
  constexpr double kMinScatterWeight = 1e-9;  // Bounds 1 − δ, so that the ridge is finite.
  const Index feature_count = training.format().features();
  const auto rank = static_cast<double>(get_pca_dimensions(training, Settings()));
  const double shrinkage = compute_ledoit_wolf_shrinkage(
      training.within_class(training.components().scores), feature_count);
  const double ridge = shrinkage / std::max(1 - shrinkage, kMinScatterWeight) * rank /
                       static_cast<double>(feature_count);
  Model model =
      make_projection_model(training,
                            compute_regularized_discriminants(
                                training, settings.with(kRidge.name, fmt::format("{}", ridge))),
                            settings);
  model.chosen = fmt::format("shrinkage={:.6g}", shrinkage);
  return model;
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  MemoryNeeds base_estimate = estimate_discriminant_memory(size, settings);
  if (!settings.is(kRidge, "ledoit-wolf")) return base_estimate;
  return {.working = base_estimate.working + size.of_samples() + 2 * size.of_square(),
          .features = base_estimate.features};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "lda",
          .summary = "Regularized linear discriminant analysis",
          .manual =
              "Solves S_b w = λ (S_w + ρI) w, with wᵀ(S_w + ρI)w = 1 and ρ = `regularization` · "
              "tr(S_w) / rank(S_w). With `ledoit-wolf`, ρ = δ / (1 − δ) · tr(S_w) / p, where p is "
              "the number of features and δ is the shrinkage intensity of Ledoit and Wolf (2004) "
              "for the class-centered samples.",
          .parameters = {kRidge, kDimensions},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_memory},
          .title = "LDA"};
}
