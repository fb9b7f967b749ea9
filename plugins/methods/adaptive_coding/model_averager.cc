#include "model_averager.h"

namespace adaptive_coding {
namespace {

constexpr double kTransformPenalty = 18;  // In nats.
constexpr double kRefitWeight = 3;

struct ModelWeights {
  double fixed_weight;
  double free_weight;
  bool uses_gradients;
};

/// Returns the weights of both models. `fixed_bonus` is added to the log evidence of `fixed_fit`.
/// Under white noise, the marginal likelihood is reliable and selects one model. An occluder can
/// bias it, so with correlated residuals the weight of `fixed_fit` decreases only as `free_fit`
/// gains a substantial log-likelihood per pixel.
ModelWeights compute_model_weights(float inlier_only_redundancy, const ProbeFit& fixed_fit,
                                   const ProbeFit& free_fit, double fixed_bonus) {
  constexpr double kLowGainThreshold = 0.2;  // In nats per pixel.
  constexpr double kHighGainThreshold = 0.45;
  const float redundancy = std::min(fixed_fit.redundancy, free_fit.redundancy);
  const double log_bayes_factor = free_fit.compute_log_evidence(redundancy) -
                                  fixed_fit.compute_log_evidence(redundancy) - fixed_bonus;
  if (inlier_only_redundancy < 2.5F || free_fit.redundancy < 1.5F) {
    return log_bayes_factor > kTransformPenalty ? ModelWeights{0, 1, false}
                                                : ModelWeights{1, 0, false};
  }
  const double gain =
      (free_fit.noise.compute_log_likelihood() - fixed_fit.noise.compute_log_likelihood()) /
      static_cast<double>(fixed_fit.fitted.n_elem);
  return {
      std::clamp((kHighGainThreshold - gain) / (kHighGainThreshold - kLowGainThreshold), 0.0, 1.0),
      log_bayes_factor > 0 || gain > kLowGainThreshold ? 1.0 : 0.0, true};
}

}  // namespace

ClassScores ModelAverager::score_classes(const Probe& probe) const {
  const FaceModel::FixedTransformResult fixed_result = face_model_.fit_with_fixed_transform(probe);
  const ProbeFit& fixed_fit = fixed_result.selected;
  const ProbeFit free_fit = face_model_.fit_with_free_transform(probe, fixed_fit);

  const arma::vec refitted = fixed_fit.has_outliers && fixed_fit.noise.inlier_fraction() < 0.5F
                                 ? class_models_.compute_refitted_log_likelihoods(fixed_fit)
                                 : arma::vec();
  const ModelWeights weights = compute_model_weights(
      fixed_result.inlier_only_redundancy, fixed_fit, free_fit,
      refitted.empty()
          ? 0
          : std::max(refitted.max() - fixed_fit.compute_log_evidence(fixed_fit.redundancy), 0.0));

  const auto evaluate_fit = [&](const ProbeFit& fit) {
    return class_models_.compute_log_likelihoods(fit, face_model_.compute_jacobian(fit));
  };
  arma::vec log_likelihoods;
  if (weights.fixed_weight > 0) {
    log_likelihoods = evaluate_fit(fixed_fit);
    if (!refitted.empty()) log_likelihoods += kRefitWeight * refitted;
    if (weights.uses_gradients) log_likelihoods += gradient_matcher_.compute_scores(probe.values);
    log_likelihoods *= weights.fixed_weight;
  }
  if (weights.free_weight > 0)
    log_likelihoods =
        log_likelihoods.empty() ? evaluate_fit(free_fit) : log_likelihoods + evaluate_fit(free_fit);
  return {log_likelihoods, weights.free_weight > weights.fixed_weight ? free_fit : fixed_fit,
          (weights.fixed_weight == 0 || fixed_fit.has_converged) &&
              (weights.free_weight == 0 || free_fit.has_converged)};
}

}  // namespace adaptive_coding
