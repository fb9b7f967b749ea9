// Estimates how a probe was degraded, and classifies it under that model:
//
//   probe = illumination × warp(blur(face)) + noise, with some pixels replaced by outliers.
//
// The probe_fit library fits this model without regard to class. class_models.h and
// gradient_matcher.h then score each class, and model_averager.h combines their scores.

#include <facelab/pixel_trust.h>

#include <facelab/parallel.h>

#include "model_averager.h"

using namespace adaptive_coding;

namespace {

/// Returns each class's log-likelihood minus the largest among the other classes. Unlike the
/// log-likelihoods, these margins are comparable across probes.
arma::vec compute_margins(const arma::vec& log_likelihoods) {
  const arma::vec sorted = arma::sort(log_likelihoods, "descend");
  arma::vec result = log_likelihoods - sorted[0];
  result[log_likelihoods.index_max()] = sorted[0] - sorted[1];
  return result;
}

std::string format_fit_caption(const ProbeFit& fit, const Format& format) {
  const Transform& transform = fit.transform;
  const arma::fvec& parameters = transform.parameters;
  // Adding 0.0 converts −0 to 0.
  const auto round_to_grid = [](double value, double steps_per_unit) {
    return std::round(value * steps_per_unit) / steps_per_unit + 0.0;
  };
  return fmt::format(
      "shift {:.1f} right and {:.1f} down, rotation {:.0f}°, blur {:.1f}, gain {:.2f} {:+.2f} "
      "right {:+.2f} down, {:.0f}% inliers",
      round_to_grid(parameters[Transform::kShiftX], 10),
      round_to_grid(parameters[Transform::kShiftY], 10),
      round_to_grid(parameters[Transform::kRotation] * 180 / arma::datum::pi, 1),
      BlurStack::get_blur_sigma(transform.blur_level, format), 1 + parameters[Transform::kGain],
      round_to_grid(parameters[Transform::kRampX], 100),
      round_to_grid(parameters[Transform::kRampY], 100), 100 * fit.noise.inlier_fraction());
}

Model fit(const TrainingSet& training, const Settings& /*settings*/, Random& /*random*/) {
  check_single_precision(training);
  const double intensity_scale = get_intensity_scale(training);
  const auto averager = std::make_shared<const ModelAverager>(training, intensity_scale);
  const Format format = training.format();
  const auto score = [=, class_count = training.classes()](const ProbeBatch& probes) -> Scores {
    const arma::mat& samples = probes.matrix();
    arma::mat margins(class_count, probes.size());
    arma::uvec has_converged(probes.size());
    parallel_for(probes.size(), [&](Index j) {
      const ClassScores scores =
          averager->score_classes(Probe(samples.col(j), format, intensity_scale));
      margins.col(j) = compute_margins(scores.log_likelihoods);
      has_converged[j] = scores.has_converged ? 1 : 0;
    });
    return {.identification = std::move(margins), .unconverged = arma::find(has_converged == 0)};
  };
  const auto explain = [=](const arma::vec& sample) -> std::vector<Pictures> {
    const Probe probe(sample, format, intensity_scale);
    const ClassScores scores = averager->score_classes(probe);
    const ProbeFit& best_fit = scores.fit;
    const auto convert_to_double = [](const arma::fvec& values) {
      return arma::conv_to<arma::mat>::from(values);
    };
    return {{"Trusted pixels (white)", convert_to_double(best_fit.noise.inlier_posteriors())},
            {"The fitted face, and what was found",
             intensity_scale * convert_to_double(best_fit.fitted),
             format_fit_caption(best_fit, format)},
            {"Restored image",
             intensity_scale * convert_to_double(averager->reconstruct_face(scores))}};
  };
  return {Scorer{.score = score, .explain = explain, .gives_distances = false}};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  const double image_count =
      std::min(size.samples, size.classes * (ClassModels::kMaxClassAxisCount + 1)) +
      ClassModels::kMaxPooledAxisCount;
  const double level_bytes = JobSize::matrix(size.coordinates, image_count) / 2;
  return {.kept = JobSize::matrix(
              size.coordinates,
              BlurStack::kLevelCount * (image_count + FaceModel::kMaxComponentCount) / 2 +
                  1.5 * size.classes),
          .working = std::max(size.of_samples() + 3 * size.of_square(), 6 * level_bytes) +
                     size.threads * (2 * level_bytes +
                                     JobSize::matrix(size.coordinates, 4 * size.classes + 150))};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "adaptive-coding",
          .summary =
              "Estimates the degradation of each probe, and classifies the probe under that model",
          .manual =
              "Fits the model probe = illumination × warp(blur(face)) + noise to each probe, where "
              "the warp is a translation and a rotation, and some pixels may be outliers. It "
              "requires no prior knowledge of the type or level of degradation. A class's score is "
              "its log-likelihood minus the largest among the other classes, in nats. Use it "
              "without preprocessing. It computes in single precision.",
          .role = Method{.fit = fit,
                         .output = Method::Output::kScores,
                         .needs_images = true,
                         .needs = estimate_memory},
          .title = "Adaptive coding"};
}
