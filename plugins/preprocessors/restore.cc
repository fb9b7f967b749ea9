#include <facelab/pixel_trust.h>

#include "probe_fit/face_model.h"

using namespace probe_fit;

namespace {

/// Returns the fitted face plus the shrunken residual. Each pixel's residual is multiplied by its
/// inlier posterior and by a Wiener gain for the white noise.
arma::fvec restore_image(const FaceModel& face_model, const Probe& probe) {
  constexpr float kDetailSigma = 0.06F;  // The standard deviation of face detail outside the model.
  const ProbeFit fixed_fit = face_model.fit_with_fixed_transform(probe).selected;
  const float noise_variance = std::max(
      fixed_fit.noise.variance() / fixed_fit.redundancy - kDetailSigma * kDetailSigma / 4, 0.0F);
  const float wiener_gain =
      kDetailSigma * kDetailSigma / (kDetailSigma * kDetailSigma + noise_variance);
  return fixed_fit.fitted +
         wiener_gain * fixed_fit.noise.inlier_posteriors() % (probe.values - fixed_fit.fitted);
}

Mapping fit(const TrainingSet& training, const Settings& /*settings*/) {
  check_single_precision(training);
  const double intensity_scale = get_intensity_scale(training);
  return [face_model = std::make_shared<const FaceModel>(training, intensity_scale),
          format = training.format(), intensity_scale](const arma::mat& samples) {
    return map_blocks(samples, 1, samples.n_rows, [&](const arma::mat& sample) {
      return arma::mat(intensity_scale * arma::conv_to<arma::mat>::from(restore_image(
                                             *face_model, Probe(sample, format, intensity_scale))));
    });
  };
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  const double component_bytes = JobSize::matrix(size.coordinates, FaceModel::kMaxComponentCount);
  return {.kept = BlurStack::kLevelCount * component_bytes / 2,
          .working = (2 + size.threads) * component_bytes,
          .features = size.coordinates};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "restore",
      .summary = "Restores noisy and occluded pixels from a face model fitted to the other pixels",
      .manual =
          "Fits the leading principal components of the training images and a noise model with "
          "outliers to each image, as `adaptive-coding` does. Each pixel is then moved toward the "
          "fitted face, according to its outlier probability and the noise variance. It does not "
          "correct blur, translation or uneven illumination.",
      .role =
          Preprocessor{
              .learn = fit, .needs_images = true, .has_one_scale = true, .needs = estimate_memory},
      .title = "restoration"};
}
