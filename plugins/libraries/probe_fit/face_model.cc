#include "probe_fit/face_model.h"

namespace probe_fit {
namespace {

/// Returns the mean, followed by the leading principal axes scaled by their standard deviations.
arma::mat compute_basis_images(const TrainingSet& training) {
  const arma::vec& scatter = training.principal_scatter();
  const Index component_count = std::min(FaceModel::kMaxComponentCount, scatter.n_elem);
  const arma::rowvec standard_deviations =
      arma::sqrt(scatter.head(component_count).t() / static_cast<double>(training.size()));
  return arma::join_rows(training.mean(),
                         training.leading_axes(component_count).each_row() % standard_deviations);
}

/// Returns the prior standard deviations of the parameters of an unconstrained transform.
arma::fvec get_transform_prior_sigmas(const Probe& probe) {
  const float shift = 0.06F * std::sqrt(static_cast<float>(probe.values.n_elem));
  return {shift, shift, 0.15F, 0.15F, 0.4F, 0.4F};
}

/// Returns the products of finite differences in adjacent rows, and in adjacent columns. Edges
/// increase their mean; noise that is independent between pixels does not.
arma::fvec compute_gradient_products(const arma::fmat& image) {
  if (std::min(image.n_rows, image.n_cols) < 2) return {0};
  const arma::fmat gradient_x = arma::diff(image, 1, 0);
  const arma::fmat gradient_y = arma::diff(image, 1, 1);
  return arma::join_cols(arma::vectorise(gradient_x.head_cols(gradient_x.n_cols - 1) %
                                         gradient_x.tail_cols(gradient_x.n_cols - 1)),
                         arma::vectorise(gradient_y.head_rows(gradient_y.n_rows - 1) %
                                         gradient_y.tail_rows(gradient_y.n_rows - 1)));
}

arma::vec compute_sharpness_by_level(const TrainingSet& training, double intensity_scale) {
  const Format& format = training.format();
  const Index image_count = std::min<Index>(training.size(), 24);
  arma::vec sums(BlurStack::kLevelCount);
  for (Index i = 0; i < image_count; ++i) {
    const arma::fmat image = arma::reshape(
        arma::conv_to<arma::fmat>::from(training.samples().col(i * training.size() / image_count) /
                                        intensity_scale),
        format.width, format.height);
    for (Index level = 1; level < BlurStack::kLevelCount; ++level)
      sums[level] += arma::mean(compute_gradient_products(
          gaussian_blur(image, BlurStack::get_blur_sigma(level, format))));
  }
  return sums / static_cast<double>(image_count);
}

void fit_noise_model(ProbeFit& fit, int iteration_count) {
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    fit.noise.update_posteriors(fit.fitted);
    fit.noise.update_parameters(fit.has_outliers);
  }
  fit.noise.update_posteriors(fit.fitted);
  fit.redundancy = fit.noise.estimate_redundancy(fit.fitted);
}

}  // namespace

double get_intensity_scale(const TrainingSet& training) {
  return std::max(training.samples().max(), -training.samples().min());
}

FaceModel::FaceModel(const TrainingSet& training, double intensity_scale)
    : blur_stack_(compute_basis_images(training) / intensity_scale, training.format()),
      sharpness_(compute_sharpness_by_level(training, intensity_scale)) {}

/// Takes one Gauss-Newton step in the coefficients and the transform, and then updates the noise
/// model. Each unknown is scaled by its prior standard deviation. Returns the squared Mahalanobis
/// norm of the step under the posterior.
float FaceModel::run_gauss_newton_step(ProbeFit& fit) const {
  const NoiseModel& noise = fit.noise;
  const Index basis_count = blur_stack_.size();
  const Index unknown_count = basis_count + Transform::kParameterCount - 1;
  const arma::fvec sqrt_weights = arma::sqrt(noise.weights() / fit.redundancy);
  arma::fmat design(unknown_count + 1, sqrt_weights.n_elem, arma::fill::none);
  blur_stack_.render(fit.transform, sqrt_weights, design);
  const arma::fmat jacobian = blur_stack_.compute_jacobian(fit.transform, fit.coefficients);
  for (Index i = 0; i < design.n_cols; ++i) {
    // The coefficient of the mean is fixed, so its row holds the residuals instead.
    design.at(0, i) = sqrt_weights[i] * (noise.targets()[i] - fit.fitted[i]);
    for (Index k = 0; k < Transform::kParameterCount; ++k)
      design.at(basis_count + k, i) =
          sqrt_weights[i] * fit.transform_prior_sigmas[k] * jacobian.at(k, i);
  }
  const auto products = arma::conv_to<arma::mat>::from(design * design.t());
  arma::mat hessian = products.submat(1, 1, unknown_count, unknown_count);
  // The relative jitter keeps the matrix positive definite despite single-precision rounding.
  hessian.diag() = (1 + 1e-5) * hessian.diag() + 1;
  const auto current = arma::conv_to<arma::vec>::from(
      arma::join_cols(fit.coefficients.tail(basis_count - 1),
                      fit.transform.parameters / fit.transform_prior_sigmas));
  const arma::mat factor = arma::chol(hessian);
  const arma::vec whitened =
      arma::solve(arma::trimatl(factor.t()), products.col(0).tail(unknown_count) - current,
                  arma::solve_opts::fast);
  const arma::vec updated =
      current + arma::solve(arma::trimatu(factor), whitened, arma::solve_opts::fast);

  fit.coefficients.tail(basis_count - 1) =
      arma::conv_to<arma::fvec>::from(updated.head(basis_count - 1));
  fit.transform.parameters =
      arma::conv_to<arma::fvec>::from(updated.tail(Transform::kParameterCount)) %
      fit.transform_prior_sigmas;
  fit.complexity_penalty = arma::dot(updated, updated) / 2 + arma::accu(arma::log(factor.diag()));
  fit.fitted = blur_stack_.render(fit.transform, fit.coefficients);
  fit_noise_model(fit, 2);
  return static_cast<float>(arma::dot(whitened, whitened));
}

/// Returns the number of blur levels to search. A blurred face partly fits any heavily corrupted
/// probe, so a level is excluded if the probe's edges are much sharper than that level allows.
Index FaceModel::count_plausible_blur_levels(const Probe& probe) const {
  constexpr double kMaxSharpnessRatio = 3;
  const arma::fvec products = compute_gradient_products(
      arma::reshape(probe.values, probe.format.width, probe.format.height));
  const double sharpness_lower_bound =
      arma::mean(products) - 2 * arma::stddev(products) / std::sqrt(products.n_elem);
  Index level_count = 1;
  while (level_count < BlurStack::kLevelCount &&
         sharpness_lower_bound <= kMaxSharpnessRatio * sharpness_[level_count])
    ++level_count;
  return level_count;
}

/// Searches the first `level_count` blur levels by hill climbing on the marginal likelihood.
void FaceModel::search_blur_levels(ProbeFit& fit, Index level_count) const {
  // Slight blur also hides the PCA reconstruction error, so each level has a penalty, in nats.
  constexpr double kBlurPenalty = 5;
  const ProbeFit initial = fit;
  run_gauss_newton_step(fit);
  for (const int direction : {1, -1}) {
    ProbeFit candidate = initial;
    while (direction > 0 ? candidate.transform.blur_level + 1 < level_count
                         : candidate.transform.blur_level > 0) {
      candidate.transform.blur_level += direction;
      candidate.fitted = blur_stack_.render(candidate.transform, candidate.coefficients);
      candidate.noise.update_posteriors(candidate.fitted);
      run_gauss_newton_step(candidate);
      if (candidate.compute_log_evidence(initial.redundancy) <=
          fit.compute_log_evidence(initial.redundancy) + direction * kBlurPenalty)
        break;
      fit = candidate;
    }
    if (fit.transform.blur_level != initial.transform.blur_level) return;
  }
}

ProbeFit FaceModel::initialize_fit(const Probe& probe, bool has_outliers) const {
  constexpr float kFixedTransformScale = 0.01F;
  ProbeFit fit{.coefficients = arma::fvec(blur_stack_.size()),
               .noise = {probe, has_outliers},
               .transform_prior_sigmas = kFixedTransformScale * get_transform_prior_sigmas(probe),
               .has_outliers = has_outliers};
  fit.coefficients[0] = 1;
  fit.fitted = blur_stack_.render(fit.transform, fit.coefficients);
  fit_noise_model(fit, 4);
  return fit;
}

void FaceModel::iterate_until_converged(ProbeFit& fit, int min_iterations) const {
  constexpr int kMaxIterations = 40;
  constexpr float kStepTolerance = 2;
  for (int iteration = 1; iteration <= kMaxIterations; ++iteration) {
    fit.has_converged = run_gauss_newton_step(fit) < kStepTolerance;
    if (fit.has_converged && iteration >= min_iterations) return;
  }
}

FaceModel::FixedTransformResult FaceModel::fit_with_fixed_transform(const Probe& probe) const {
  // In nats: the gain of the outlier model from overfitting noise that has no outliers.
  constexpr double kOutlierPenalty = 60;
  ProbeFit inlier_fit = initialize_fit(probe, false);
  iterate_until_converged(inlier_fit, 2);
  // The outlier posteriors converge slowly, even when the steps of the face are small.
  ProbeFit outlier_fit = initialize_fit(probe, true);
  iterate_until_converged(outlier_fit, 8);
  const double log_bayes_factor = outlier_fit.compute_log_evidence(outlier_fit.redundancy) -
                                  inlier_fit.compute_log_evidence(outlier_fit.redundancy);
  return {log_bayes_factor > kOutlierPenalty / inlier_fit.redundancy ? outlier_fit : inlier_fit,
          inlier_fit.redundancy};
}

ProbeFit FaceModel::fit_with_free_transform(const Probe& probe, const ProbeFit& fixed_fit) const {
  // Misalignment resembles outliers, so unless they are frequent, they are modeled only after the
  // initial alignment.
  constexpr float kMinInlierFraction = 0.6F;
  ProbeFit fit = initialize_fit(probe, fixed_fit.noise.inlier_fraction() < kMinInlierFraction);
  fit.transform_prior_sigmas = get_transform_prior_sigmas(probe);
  const Index level_count = count_plausible_blur_levels(probe);
  for (int iteration = 0; iteration < 3; ++iteration) run_gauss_newton_step(fit);
  search_blur_levels(fit, level_count);
  fit.has_outliers = fixed_fit.has_outliers;
  for (int iteration = 0; iteration < 2; ++iteration) run_gauss_newton_step(fit);
  search_blur_levels(fit, level_count);
  iterate_until_converged(fit, 2);
  return fit;
}

}  // namespace probe_fit
