#pragma once

// Fits a class-independent generative model to a probe:
//
//   probe = illumination × warp(blur(face)) + noise, with some pixels replaced by outliers.

#include "probe_fit/blur_stack.h"
#include "probe_fit/noise_model.h"

namespace probe_fit {

/// The maximum a posteriori fit of the model to one probe. It refers to that probe.
struct ProbeFit {
  Transform transform{};
  /// 1 for the mean face, followed by the principal components in standard deviations.
  arma::fvec coefficients;
  arma::fvec fitted{};  ///< The transformed face, without noise.
  NoiseModel noise;
  arma::fvec transform_prior_sigmas;  ///< The prior standard deviation of each transform parameter.
  float redundancy = 1;               ///< See NoiseModel::estimate_redundancy().
  /// The negative log Occam factor of the coefficients and the transform, in nats.
  double complexity_penalty = 0;
  bool has_outliers = false;
  bool has_converged = false;

  /// Returns the Laplace approximation of the log marginal likelihood, with the log-likelihood
  /// divided by `shared_redundancy`. Fits are comparable only at equal `shared_redundancy`.
  double compute_log_evidence(float shared_redundancy) const {
    return noise.compute_log_likelihood() / shared_redundancy - complexity_penalty;
  }
};

/// Returns the largest absolute training value, by which all pixel values are divided.
double get_intensity_scale(const TrainingSet& training);

/// A PCA model of all training faces: the mean and the leading principal components.
class FaceModel {
 public:
  static constexpr Index kMaxComponentCount = 47;

  FaceModel(const TrainingSet& training, double intensity_scale);

  struct FixedTransformResult {
    /// Has outliers if the outlier model increases the marginal likelihood enough.
    ProbeFit selected;
    float inlier_only_redundancy;  ///< The redundancy of the fit without outliers.
  };
  /// Fits the face and the noise, with the transform held near the identity.
  FixedTransformResult fit_with_fixed_transform(const Probe& probe) const;
  /// Also fits the blur, the warp and the illumination. These can absorb heavy corruption, so the
  /// result complements `fixed_fit`, which determines whether outliers are modeled.
  ProbeFit fit_with_free_transform(const Probe& probe, const ProbeFit& fixed_fit) const;

  /// Returns the Jacobian of `fit.fitted` with respect to the transform (see BlurStack).
  arma::fmat compute_jacobian(const ProbeFit& fit) const {
    return blur_stack_.compute_jacobian(fit.transform, fit.coefficients);
  }

 private:
  ProbeFit initialize_fit(const Probe& probe, bool has_outliers) const;
  void iterate_until_converged(ProbeFit& fit, int min_iterations) const;
  float run_gauss_newton_step(ProbeFit& fit) const;
  void search_blur_levels(ProbeFit& fit, Index level_count) const;
  Index count_plausible_blur_levels(const Probe& probe) const;

  BlurStack blur_stack_;
  arma::vec sharpness_;  // The mean gradient product of the training images at each blur level.
};

}  // namespace probe_fit
