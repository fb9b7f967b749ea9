#include "sdk/io/image_layout.h"

namespace facelab {
namespace {

constexpr Index kMinImageSide = 8;
constexpr double kMaxDifferenceRatio = 0.7;

/// Returns the mean absolute difference between values that are `lag` apart, summed over samples.
double compute_lag_difference(const arma::mat& samples, Index lag) {
  const Index pair_count = samples.n_rows - lag;
  return arma::accu(arma::abs(samples.head_rows(pair_count) - samples.tail_rows(pair_count))) /
         static_cast<double>(pair_count);
}

/// In interleaved RGB, either the difference at lag 3 (the same channel of the next pixel) is
/// smaller than that at lag 1 or, in an image of low saturation, the differences within a pixel are
/// much smaller than the difference across a pixel boundary.
bool looks_interleaved(const arma::mat& samples) {
  arma::vec differences = arma::mean(arma::abs(arma::diff(samples)), 1);
  if (!differences.is_finite()) return false;
  differences.resize(samples.n_rows);
  // Use medians, because the large differences between lines all fall on pixel boundaries.
  const arma::vec channel_medians =
      arma::median(arma::reshape(differences, 3, differences.n_elem / 3), 1);
  return compute_lag_difference(samples, 3) < 0.9 * compute_lag_difference(samples, 1) ||
         std::max(channel_medians[0], channel_medians[1]) <
             kMaxDifferenceRatio * channel_medians[2];
}

/// In planar RGB, the gradients of the three planes are correlated.
bool looks_planar(const arma::mat& samples) {
  const Index plane_size = samples.n_rows / 3;
  const auto compute_gradient = [&](Index channel) {
    return arma::vec(arma::vectorise(
        arma::diff(samples.rows(channel * plane_size, (channel + 1) * plane_size - 1))));
  };
  return arma::norm_dot(compute_gradient(0), compute_gradient(1)) > 0.5 &&
         arma::norm_dot(compute_gradient(1), compute_gradient(2)) > 0.5;
}

}  // namespace

ColorLayout detect_color_layout(const arma::mat& samples, bool is_known_rgb) {
  if (is_known_rgb)
    return looks_interleaved(samples) ? ColorLayout::kInterleaved : ColorLayout::kPlanar;
  if (samples.n_rows % 3 != 0 || samples.n_rows < 3 * kMinImageSide * kMinImageSide)
    return ColorLayout::kGray;
  if (looks_interleaved(samples)) return ColorLayout::kInterleaved;
  return looks_planar(samples) ? ColorLayout::kPlanar : ColorLayout::kGray;
}

arma::mat extract_first_channel(const arma::mat& samples, ColorLayout layout) {
  if (layout == ColorLayout::kPlanar) return samples.head_rows(samples.n_rows / 3);
  return samples.rows(arma::regspace<arma::uvec>(0, 3, samples.n_rows - 1));
}

// The difference at a lag of one line is much smaller than at lags of 0.5 and 1.5 lines.
Index detect_line_length(const arma::mat& samples) {
  Index best_length = 0;
  double min_difference = arma::datum::inf;
  for (Index length = kMinImageSide; length * kMinImageSide <= samples.n_rows; ++length) {
    if (samples.n_rows % length != 0) continue;
    const double difference = compute_lag_difference(samples, length);
    const double off_period_difference =
        std::min(compute_lag_difference(samples, length / 2),
                 compute_lag_difference(samples, length + length / 2));
    if (difference < min_difference && std::max(difference, compute_lag_difference(samples, 1)) <
                                           kMaxDifferenceRatio * off_period_difference) {
      min_difference = difference;
      best_length = length;
    }
  }
  return best_length;
}

}  // namespace facelab
