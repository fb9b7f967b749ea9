#include "probe_fit/noise_model.h"

#include <facelab/pixel_trust.h>

#include <bit>
#include <numbers>
#include <numeric>

namespace probe_fit {
namespace {

constexpr Index kGrayLevelCount = 256;

/// Approximates exp(−x) for x ≥ 0 to four digits, with operations that vectorize.
inline float approximate_negative_exp(float x) {
  const float exponent = std::min(x, 40.0F) * std::numbers::log2e_v<float>;
  const int integer_part = static_cast<int>(exponent);
  const float fraction = exponent - static_cast<float>(integer_part);
  const float mantissa = 1 + fraction * (-0.69204F + fraction * (0.23273F - 0.04069F * fraction));
  return mantissa * std::bit_cast<float>((127 - integer_part) << 23);
}

/// The E step. With u = (y − f) / s for the value y, the `fitted` value f and the `scale` s, an
/// inlier has the logistic density σ(u) σ(−u) / s. A clipped value is censored: its density is the
/// probability of the whole tail, divided by the width of one gray level.
FACELAB_VECTORIZED void compute_pixel_posteriors(
    const Probe& probe, const float* fitted, float scale, const float* priors,
    const float* outlier_density, float* __restrict inlier_posteriors, float* __restrict weights,
    float* __restrict targets, float* __restrict scale_ratios, float* __restrict densities) {
  const float* values = probe.values.memptr();
  const float* clipped = probe.clipped.memptr();
  const float precision = 1 / scale;
  for (Index i = 0, count = probe.values.n_elem; i < count; ++i) {
    const float value = values[i];
    const float clip_sign = clipped[i];
    const float u = (value - fitted[i]) * precision;
    const float magnitude = std::max(std::abs(u), 0.1F);
    const float exponential = approximate_negative_exp(magnitude);
    const float upper_sigmoid = 1 / (1 + exponential);
    const float lower_sigmoid = exponential * upper_sigmoid;
    // For a clipped pixel: the distance of the fitted value from the clipping limit, positive
    // inside the valid range, and the probabilities of an unclipped and a clipped value.
    const float margin = clip_sign * u;
    const float unclipped_probability = margin > 0 ? upper_sigmoid : lower_sigmoid;
    const float clipped_probability = margin > 0 ? lower_sigmoid : upper_sigmoid;
    const float target_distance = std::max(margin, 0.0F) + 2;

    const bool is_clipped = clip_sign != 0;
    const float inlier_joint = priors[i] * (is_clipped ? clipped_probability * kGrayLevelCount
                                                       : upper_sigmoid * lower_sigmoid * precision);
    const float density = inlier_joint + (1 - priors[i]) * outlier_density[i] + 1e-9F;
    const float posterior = inlier_joint / density;
    const float truncated_posterior = posterior > 1e-6F ? posterior : 0;
    inlier_posteriors[i] = truncated_posterior;
    densities[i] = density;
    weights[i] = truncated_posterior * precision * precision *
                 (is_clipped ? unclipped_probability : upper_sigmoid - lower_sigmoid) /
                 (is_clipped ? target_distance : magnitude);
    targets[i] = is_clipped ? fitted[i] + clip_sign * target_distance * scale : value;
    scale_ratios[i] = is_clipped ? 1 + margin * unclipped_probability
                                 : magnitude * (upper_sigmoid - lower_sigmoid);
  }
}

}  // namespace

Probe::Probe(const arma::vec& sample, const Format& image_format, double intensity_scale)
    : values(arma::conv_to<arma::fvec>::from(sample / intensity_scale)),
      clipped(values.n_elem),
      format(image_format) {
  if (format.white == 0) return;
  for (Index i = 0; i < values.n_elem; ++i)
    clipped[i] = sample[i] <= 0 ? -1 : sample[i] >= format.white ? 1 : 0;
}

NoiseModel::NoiseModel(const Probe& probe, bool has_outliers)
    : probe_(&probe),
      priors_(probe.values.n_elem, arma::fill::value(has_outliers ? 0.5F : 0.99F)),
      outlier_density_(has_outliers
                           ? estimate_outlier_density(probe.values, priors_, kGrayLevelCount)
                           : arma::fvec(priors_.n_elem, arma::fill::ones)),
      inlier_posteriors_(priors_),
      weights_(priors_),
      targets_(priors_),
      scale_ratios_(priors_),
      densities_(priors_) {}

void NoiseModel::update_posteriors(const arma::fvec& fitted) {
  compute_pixel_posteriors(*probe_, fitted.memptr(), scale_, priors_.memptr(),
                           outlier_density_.memptr(), inlier_posteriors_.memptr(),
                           weights_.memptr(), targets_.memptr(), scale_ratios_.memptr(),
                           densities_.memptr());
}

void NoiseModel::update_scale() {
  constexpr float kMinScale = 0.003F;
  scale_ = std::max(kMinScale, scale_ * (arma::dot(inlier_posteriors_, scale_ratios_) + 1) /
                                   (arma::accu(inlier_posteriors_) + 1));
}

void NoiseModel::update_parameters(bool with_outliers) {
  update_scale();
  if (!with_outliers) return;
  priors_ = estimate_inlier_priors(inlier_posteriors_, probe_->format);
  outlier_density_ = estimate_outlier_density(probe_->values, inlier_posteriors_, kGrayLevelCount);
}

double NoiseModel::compute_log_likelihood() const {
  constexpr Index kChunkSize = 16;  // A product of this many densities fits in a double.
  double sum = 0;
  for (Index offset = 0; offset < densities_.n_elem; offset += kChunkSize) {
    sum += std::log(
        std::accumulate(densities_.begin() + offset,
                        densities_.begin() + std::min(offset + kChunkSize, densities_.n_elem), 1.0,
                        std::multiplies()));
  }
  return sum;
}

float NoiseModel::estimate_redundancy(const arma::fvec& fitted) const {
  const Format& format = probe_->format;
  const Index window_size = static_cast<Index>(0.07 * std::sqrt(format.features())) * 2 + 1;
  const arma::fmat weighted_residuals =
      arma::reshape(weights_ % (targets_ - fitted), format.width, format.height);
  const arma::fmat window_sums = smooth(weighted_residuals, arma::ones<arma::fvec>(window_size));
  return std::max(1.0F, arma::dot(window_sums, window_sums) /
                            (static_cast<float>(window_size * window_size) *
                                 arma::dot(weighted_residuals, weighted_residuals) +
                             1e-20F));
}

}  // namespace probe_fit
