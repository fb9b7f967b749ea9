#include "gradient_matcher.h"

#include <facelab/parallel.h>

namespace adaptive_coding {
namespace {

constexpr Index kWindowSize = 7;

arma::fvec get_scaled_image(const TrainingSet& training, Index i, double intensity_scale) {
  return arma::conv_to<arma::fvec>::from(training.samples().col(i) / intensity_scale);
}

}  // namespace

GradientMatcher::GradientMatcher(const TrainingSet& training, double intensity_scale)
    : format_(training.format()), means_(training.classes()) {
  constexpr double kBaseWeight = 600;
  constexpr double kErrorRateOffset = 0.03;
  parallel_for(training.classes(), [&](Index k) {
    arma::fmat sum(format_.features(), 2);
    for (const Index i : training.members(k))
      sum += compute_orientations(get_scaled_image(training, i, intensity_scale));
    means_[k] = make_field(sum / static_cast<float>(training.class_sizes()[k]));
  });
  weight_ = kBaseWeight / (estimate_error_rate(training, intensity_scale) + kErrorRateOffset);
}

/// Returns the leave-one-out error rate on up to 100 training images. The only image of a class
/// counts as an error.
double GradientMatcher::estimate_error_rate(const TrainingSet& training,
                                            double intensity_scale) const {
  const Index subsample_count = std::min<Index>(training.size(), 100);
  arma::vec is_error(subsample_count, arma::fill::ones);
  parallel_for(subsample_count, [&](Index subsample_index) {
    const Index i = subsample_index * training.size() / subsample_count;
    const Index label = training.labels()[i];
    const auto class_size = static_cast<float>(training.class_sizes()[label]);
    if (class_size == 1) return;
    const OrientationField field =
        make_field(compute_orientations(get_scaled_image(training, i, intensity_scale)));
    arma::vec scores = compute_class_similarities(field);
    scores[label] = compute_similarity(
        field, make_field((class_size * means_[label].orientations - field.orientations) /
                          (class_size - 1)));
    is_error[subsample_index] = scores.index_max() != label ? 1 : 0;
  });
  return arma::mean(is_error);
}

arma::fmat GradientMatcher::compute_orientations(const arma::fvec& image) const {
  constexpr float kLogOffset = 0.02F;        // Keeps the logarithm of black finite.
  constexpr float kGradientEpsilon = 0.02F;  // Weaker gradients are attenuated.
  const arma::fmat log_image =
      pad(arma::reshape(arma::log(arma::clamp(image, 0, arma::fdatum::inf) + kLogOffset),
                        format_.width, format_.height),
          1, 1);
  arma::fmat result(image.n_elem, 2, arma::fill::none);
  for (Index y = 0, pixel = 0; y < format_.height; ++y) {
    for (Index x = 0; x < format_.width; ++x, ++pixel) {
      const float gradient_x = log_image.at(x + 2, y + 1) - log_image.at(x, y + 1);
      const float gradient_y = log_image.at(x + 1, y + 2) - log_image.at(x + 1, y);
      const float norm = std::sqrt(gradient_x * gradient_x + gradient_y * gradient_y +
                                   kGradientEpsilon * kGradientEpsilon);
      result.at(pixel, 0) = gradient_x / norm;
      result.at(pixel, 1) = gradient_y / norm;
    }
  }
  return result;
}

arma::fmat GradientMatcher::compute_window_sums(const arma::fvec& values) const {
  return smooth(arma::reshape(values, format_.width, format_.height),
                arma::ones<arma::fvec>(kWindowSize));
}

GradientMatcher::OrientationField GradientMatcher::make_field(arma::fmat orientations) const {
  arma::fmat inverse_norms =
      1 / arma::sqrt(compute_window_sums(arma::sum(arma::square(orientations), 1)) + 1);
  return {std::move(orientations), std::move(inverse_norms)};
}

double GradientMatcher::compute_similarity(const OrientationField& a,
                                           const OrientationField& b) const {
  const arma::fmat sums = compute_window_sums(a.orientations.col(0) % b.orientations.col(0) +
                                              a.orientations.col(1) % b.orientations.col(1));
  const arma::fmat squares =
      arma::square((sums + arma::abs(sums)) % a.inverse_norms % b.inverse_norms / 2);
  return arma::dot(squares, squares) / static_cast<double>(squares.n_elem);
}

arma::vec GradientMatcher::compute_class_similarities(const OrientationField& probe) const {
  arma::vec result(means_.size());
  for (Index k = 0; k < means_.size(); ++k) result[k] = compute_similarity(probe, means_[k]);
  return result;
}

}  // namespace adaptive_coding
