#pragma once

#include <facelab/plugin.h>

namespace probe_fit {

using namespace facelab;

/// A probe image in single precision.
struct Probe {
  /// Divides `sample` (pixel_count elements) by `intensity_scale`; see get_intensity_scale().
  Probe(const arma::vec& sample, const Format& image_format, double intensity_scale);

  arma::fvec values;
  /// −1 for a black pixel, 1 for a white one, and 0 otherwise. Saturated values are censored.
  arma::fvec clipped;
  Format format;
};

/// A per-pixel mixture model of the difference between a probe and a fitted face. An inlier is the
/// face plus logistic noise, clipped to the valid range. An outlier is independent of the face. All
/// vectors have pixel_count elements.
class NoiseModel {
 public:
  /// Initializes the inlier priors to 0.5 if `has_outliers`, and to 0.99 otherwise. `probe` must
  /// outlive the model.
  NoiseModel(const Probe& probe, bool has_outliers);

  /// The E step: updates the posteriors, weights, targets and likelihood for the `fitted` face.
  void update_posteriors(const arma::fvec& fitted);
  /// The M step: updates the noise scale and, if `with_outliers`, the inlier priors and the outlier
  /// density, from the last E step.
  void update_parameters(bool with_outliers);
  /// The M step for the noise scale only.
  void update_scale();

  /// Each pixel's posterior probability of being an inlier.
  const arma::fvec& inlier_posteriors() const { return inlier_posteriors_; }
  /// The weights and targets of the least-squares problem whose solution increases the likelihood.
  const arma::fvec& weights() const { return weights_; }
  const arma::fvec& targets() const { return targets_; }
  double compute_log_likelihood() const;
  /// The variance of the inlier noise.
  float variance() const { return std::pow(scale_ * arma::fdatum::pi, 2.0F) / 3; }
  float inlier_fraction() const { return arma::mean(inlier_posteriors_); }
  /// Returns the number of spatially correlated residuals that carry the information of one
  /// independent residual. It is 1 for white noise.
  float estimate_redundancy(const arma::fvec& fitted) const;

 private:
  const Probe* probe_;
  float scale_ = 0.1F;
  arma::fvec priors_;
  arma::fvec outlier_density_;
  arma::fvec inlier_posteriors_;
  arma::fvec weights_;
  arma::fvec targets_;
  // Each pixel's factor in the scale update. Their weighted mean is 1 at the optimum.
  arma::fvec scale_ratios_;
  arma::fvec densities_;
};

}  // namespace probe_fit
