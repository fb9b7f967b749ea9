// Robust coding by iteratively reweighted least squares. For a probe y and the dictionary A of
// normalized training images, each iteration alternates two steps:
//
// 1. Set w_p to the posterior probability that pixel p is an inlier, given the error y − A x.
// 2. Decrease Σ w_p (y − A x)_p² + ρ ‖x‖² by conjugate gradients.

#include <facelab/pixel_trust.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kRidge = Real("regularization",
                             "The ridge penalty on the coefficients, relative to the squared error "
                             "of the inlier pixels.")
                            .between(1e-3, 1e3)
                            .by_default(0.5);
constexpr auto kIterations =
    Integer("rounds", "The number of reweighting iterations.").between(1, 100).by_default(16);

constexpr int kStepsPerIteration = 3;
constexpr float kFinalRidgeFactor = 12;
constexpr Index kBatchSize = 48;

arma::fmat convert_to_float(const arma::mat& values) {
  return arma::conv_to<arma::fmat>::from(values);
}

/// Writes the `inlier_posteriors` of `count` pixels by Bayes' rule. An inlier's error has a Laplace
/// density with the given `scale`, and an outlier's value has `outlier_density`. `errors` are
/// absolute values, and `priors` are the prior inlier probabilities.
FACELAB_VECTORIZED void compute_inlier_posteriors(const float* errors, const float* priors,
                                                  const float* outlier_density, float scale,
                                                  float* __restrict inlier_posteriors,
                                                  Index count) {
  for (Index i = 0; i < count; ++i) {
    // (1 − x / 256)^256 approximates exp(−x), and requires only multiplications.
    float exponential = std::max(1 - errors[i] / (256 * scale), 0.86F);
    for (int k = 0; k < 8; ++k) exponential *= exponential;
    const float inlier_joint = priors[i] * exponential / (2 * scale);
    inlier_posteriors[i] = inlier_joint / (inlier_joint + (1 - priors[i]) * outlier_density[i]);
  }
}

/// Updates `inlier_posteriors` for one `probe` and its `fitted` image, and returns the Laplace
/// scale of the inlier errors.
float update_inlier_posteriors(const arma::fvec& probe, const arma::fvec& fitted,
                               const Format& format, arma::fvec& inlier_posteriors) {
  constexpr Index kBinCount = 64;
  constexpr float kScaleCorrection = 0.9F;    // Undetected outliers inflate the mean error.
  constexpr float kMinRelativeError = 0.01F;  // Relative to the mean pixel value.
  const arma::fvec errors = arma::abs(probe - fitted);
  const float scale =
      std::max(kScaleCorrection * arma::accu(inlier_posteriors % errors),
               kMinRelativeError * arma::accu(inlier_posteriors % arma::abs(probe))) /
          (arma::accu(inlier_posteriors) + 1e-20F) +
      1e-9F;
  compute_inlier_posteriors(errors.memptr(),
                            estimate_inlier_priors(inlier_posteriors, format).memptr(),
                            estimate_outlier_density(probe, inlier_posteriors, kBinCount).memptr(),
                            scale, inlier_posteriors.memptr(), inlier_posteriors.n_elem);
  return scale;
}

/// Represents coefficients in the basis of the dictionary's left singular vectors. The ridge
/// penalty is diagonal in that basis, and for uniform weights so is the whole system, which gives
/// the preconditioner.
class RobustCoder {
 public:
  /// Each matrix has one column per probe. `code` has one row per singular vector, and the others
  /// have one per pixel.
  struct Solution {
    arma::fmat probes;
    arma::fmat code;
    arma::fmat fitted;
    arma::fmat inlier_posteriors;
  };

  RobustCoder(const TrainingSet& training, const Settings& settings)
      : training_(training),
        ridge_(static_cast<float>(settings[kRidge])),
        iteration_count_(settings[kIterations]),
        intensity_scale_(arma::abs(training.samples()).max()) {
    const arma::mat dictionary = arma::normalise(training.samples());
    const Eigen decomposition = eigen_of_outer(dictionary);
    if (decomposition.values.empty()) decline("all the training images are black");
    dictionary_ = convert_to_float(dictionary);
    singular_vectors_ = convert_to_float(decomposition.vectors);
    penalties_ = convert_to_float(1 / decomposition.values);
    code_to_coefficients_ = dictionary_.t() * singular_vectors_;
    code_to_coefficients_.each_row() %= penalties_.t();
  }

  Solution solve(const arma::mat& probes) const {
    Solution solution;
    solution.probes = convert_to_float(probes / intensity_scale_);
    solution.fitted =
        arma::repmat(convert_to_float(training_.mean() / intensity_scale_), 1, probes.n_cols);
    solution.code = singular_vectors_.t() * solution.fitted;
    solution.inlier_posteriors = arma::fmat(arma::size(probes), arma::fill::value(0.5F));
    arma::frowvec ridges(probes.n_cols);
    for (Index iteration = 0; iteration < iteration_count_; ++iteration) {
      for (Index j = 0; j < probes.n_cols; ++j) {
        const arma::fvec probe = solution.probes.unsafe_col(j);
        arma::fvec inlier_posteriors = solution.inlier_posteriors.unsafe_col(j);
        const float scale = update_inlier_posteriors(probe, solution.fitted.unsafe_col(j),
                                                     training_.format(), inlier_posteriors);
        ridges[j] = ridge_ * scale * scale * arma::accu(inlier_posteriors) /
                        (arma::accu(inlier_posteriors % probe % probe) + 1e-9F) +
                    1e-12F;
      }
      run_conjugate_gradients(penalties_ * ridges, solution);
    }
    // Outlier detection requires a close fit, but classification requires coefficients with lower
    // variance. The final ridge therefore increases with the fraction of inliers.
    run_conjugate_gradients(
        penalties_ * (ridges % (1 + kFinalRidgeFactor *
                                        arma::pow(arma::mean(solution.inlier_posteriors), 4))),
        solution);
    return solution;
  }

  /// Returns −r / (1 + r) for each class and probe (class_count × probe_count). r is the relative
  /// weighted squared residual of the class's reconstruction, divided by the class's fraction of
  /// ‖x‖².
  arma::mat score(const Solution& solution) const {
    const arma::fmat coefficients = code_to_coefficients_ * solution.code;
    const arma::frowvec scale =
        arma::sum(arma::square(coefficients)) /
        (arma::sum(solution.inlier_posteriors % arma::square(solution.probes)) + 1e-9F);
    arma::fmat residuals(training_.classes(), solution.probes.n_cols);
    for (Index k = 0; k < training_.classes(); ++k) {
      const arma::fmat class_coefficients = coefficients.rows(training_.members(k));
      const arma::fmat class_errors =
          solution.probes - dictionary_.cols(training_.members(k)) * class_coefficients;
      residuals.row(k) = scale %
                         arma::sum(solution.inlier_posteriors % arma::square(class_errors)) /
                         (arma::sum(arma::square(class_coefficients)) + 1e-20F);
    }
    // r is large and unstable if a class's coefficients are near zero; its score tends to −1.
    return arma::conv_to<arma::mat>::from(-residuals / (1 + residuals));
  }

  std::vector<Pictures> explain(const arma::vec& probe) const {
    const Solution solution = solve(probe);
    return {{"Trusted pixels (white)", arma::conv_to<arma::mat>::from(solution.inlier_posteriors)},
            {"Restored image", intensity_scale_ * arma::conv_to<arma::mat>::from(solution.fitted)}};
  }

 private:
  /// Runs kStepsPerIteration preconditioned conjugate-gradient steps on each probe's weighted ridge
  /// regression. `ridges` has the shape of `solution.code`.
  void run_conjugate_gradients(const arma::fmat& ridges, Solution& solution) const {
    const arma::fmat preconditioner =
        1 / (ridges.each_row() + arma::mean(solution.inlier_posteriors));
    arma::fmat residual =
        singular_vectors_.t() * (solution.inlier_posteriors % (solution.probes - solution.fitted)) -
        ridges % solution.code;
    arma::fmat direction = preconditioner % residual;
    arma::frowvec residual_product = arma::sum(residual % direction);
    for (int step = 1;; ++step) {
      const arma::fmat fitted_change = singular_vectors_ * direction;
      const arma::fmat weighted = solution.inlier_posteriors % fitted_change;
      const arma::frowvec step_size =
          residual_product / (arma::sum(weighted % fitted_change) +
                              arma::sum(ridges % arma::square(direction)) + 1e-30F);
      solution.code += direction.each_row() % step_size;
      solution.fitted += fitted_change.each_row() % step_size;
      if (step == kStepsPerIteration) return;
      const arma::fmat system_product = singular_vectors_.t() * weighted + ridges % direction;
      residual -= system_product.each_row() % step_size;
      const arma::frowvec previous_product =
          std::exchange(residual_product, arma::sum(preconditioner % arma::square(residual)));
      direction = preconditioner % residual +
                  direction.each_row() % (residual_product / (previous_product + 1e-30F));
    }
  }

  const TrainingSet& training_;
  float ridge_;
  Index iteration_count_;
  // Divides all pixel values, so that the tolerances are independent of their range.
  double intensity_scale_;
  arma::fmat dictionary_;
  arma::fmat singular_vectors_;
  arma::fvec penalties_;
  arma::fmat code_to_coefficients_;
};

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  check_single_precision(training);
  const auto coder = std::make_shared<const RobustCoder>(training, settings);
  const auto score = [coder, class_count = training.classes()](const arma::mat& probes) {
    return map_blocks(probes, kBatchSize, class_count,
                      [&](const arma::mat& batch) { return coder->score(coder->solve(batch)); });
  };
  return {Scorer{.score = score,
                 .explain = [coder](const arma::vec& probe) { return coder->explain(probe); }}};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {
      .asks = MemoryNeeds::Asks::kSamples,
      .kept = size.of_samples() + size.of_square(),
      .working = std::max(
          2 * size.of_samples() + size.of_square(),
          5 * JobSize::matrix(size.coordinates, std::min(size.probes, size.threads * kBatchSize)))};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "robust-coding",
          .summary = "Ridge coding over the training images, with outlier pixels downweighted",
          .manual =
              "Alternates between weighted ridge regression of the probe on the training images, "
              "and setting each pixel's weight to its posterior probability of being an inlier. "
              "Inlier errors follow a Laplace distribution. Outlier values follow a uniform "
              "distribution plus peaks estimated from the probe, and a spatial prior adapts to "
              "contiguous occlusion. The predicted class has the smallest weighted squared "
              "residual, divided by its fraction of the squared norm of the coefficients. Use it "
              "without preprocessing. It computes in single precision.",
          .parameters = {kRidge, kIterations},
          .role = Method{.fit = fit,
                         .output = Method::Output::kScores,
                         .needs_images = true,
                         .needs = estimate_memory},
          .title = "Robust coding"};
}
