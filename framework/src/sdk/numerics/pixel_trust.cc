#include "facelab/pixel_trust.h"

#include "facelab/error.h"
#include "facelab/image.h"

namespace facelab {

arma::fvec estimate_outlier_density(const arma::fvec& probe, const arma::fvec& inlier_posteriors,
                                    Index bin_count) {
  const float min_value = probe.min();
  const float range = std::max(probe.max() - min_value, 1e-6F);
  const auto bin_indices = arma::conv_to<arma::Col<int>>::from(
      (probe - min_value) * ((static_cast<float>(bin_count) - 0.001F) / range));
  arma::fvec histogram(bin_count, arma::fill::value(1e-3F));
  for (Index i = 0; i < probe.n_elem; ++i) histogram[bin_indices[i]] += 1 - inlier_posteriors[i];
  histogram /= arma::accu(histogram);
  arma::fvec peaks(bin_count);
  for (Index b = 0; b < bin_count; ++b) {
    const float neighbor_max =
        std::max(histogram[b > 0 ? b - 1 : 1], histogram[b + 1 < bin_count ? b + 1 : b - 1]);
    peaks[b] = std::max(histogram[b] - 2 * neighbor_max, 0.0F);
  }
  const arma::fvec bin_densities =
      (static_cast<float>(bin_count) * peaks + (1.01F - arma::accu(peaks))) / range;
  arma::fvec density(probe.n_elem, arma::fill::none);
  for (Index i = 0; i < probe.n_elem; ++i) density[i] = bin_densities[bin_indices[i]];
  return density;
}

arma::fvec estimate_inlier_priors(const arma::fvec& inlier_posteriors, const Format& format) {
  // At 1 or above, a region of outliers can sustain itself by positive feedback.
  constexpr float kDamping = 0.85F;
  const float inlier_fraction = arma::mean(inlier_posteriors);
  const arma::fvec centered = inlier_posteriors - inlier_fraction;
  const arma::fmat window_sums =
      smooth(arma::reshape(centered, format.width, format.height), arma::ones<arma::fvec>(5));
  const arma::fvec neighbor_sums = arma::vectorise(window_sums) - centered;
  const float slope = std::max(
      arma::accu(neighbor_sums % centered) / (arma::accu(arma::square(neighbor_sums)) + 1e-9F),
      0.0F);
  return arma::clamp(inlier_fraction + kDamping * slope * neighbor_sums, 0.02F, 0.98F);
}

void check_single_precision(const TrainingSet& training) {
  const double deviation_norm = arma::norm(training.standard_deviations());
  if (deviation_norm > 0 && deviation_norm < 1e-3 * arma::norm(training.mean())) {
    decline(
        "the variation of the images is too small relative to their mean for single precision; "
        "subtract the offset");
  }
}

}  // namespace facelab
