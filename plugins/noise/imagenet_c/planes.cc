#include "planes.h"

#include <numbers>

namespace imagenet_c {
namespace {

FACELAB_VECTORIZED void truncate_values(float* values, Index count) {
  // Without the tolerance, rounding errors would lower about half of the exact integers by 1.
  constexpr float kTolerance = 2e-4F;
  for (Index i = 0; i < count; ++i)
    values[i] = static_cast<float>(std::clamp(static_cast<int>(values[i] + kTolerance), 0, 255));
}

FACELAB_VECTORIZED void add_scaled(const float* values, float weight, float* __restrict sum,
                                   int count) {
  for (int i = 0; i < count; ++i) sum[i] += weight * values[i];
}

FACELAB_VECTORIZED void interpolate_rows(const float* first, const float* second, float fraction,
                                         float* __restrict result, int count) {
  for (int i = 0; i < count; ++i) result[i] = first[i] + fraction * (second[i] - first[i]);
}

/// Output pixel i lies `fractions[i]` past the input pixel `indices[i]`.
struct Taps {
  std::vector<int> indices;
  std::vector<float> fractions;
};

Taps compute_taps(const Zoom& zoom, int count) {
  const double step = (zoom.input_count - 1.0) / (zoom.output_count - 1);
  Taps taps{std::vector<int>(count), std::vector<float>(count)};
  for (int i = 0; i < count; ++i) {
    const int index = std::min(static_cast<int>(i * step), zoom.input_count - 2);
    taps.indices[i] = zoom.input_begin + index;
    taps.fractions[i] = static_cast<float>(i * step - index);
  }
  return taps;
}

}  // namespace

cv::Mat1f view_plane(arma::fmat& pixels) {
  return {static_cast<int>(pixels.n_cols), static_cast<int>(pixels.n_rows), pixels.memptr()};
}

std::vector<cv::Mat1f> view_planes(Image& image) {
  std::vector<cv::Mat1f> planes;
  planes.reserve(image.channels);
  for (Index channel = 0; channel < image.channels; ++channel) {
    planes.emplace_back(static_cast<int>(image.height()), static_cast<int>(image.width()),
                        image.pixels.colptr(channel * image.height()));
  }
  return planes;
}

float get_channel_value(const Image& image, const std::array<float, 3>& rgb, Index channel) {
  return image.channels == 1 ? facelab::to_gray(rgb[0], rgb[1], rgb[2]) : rgb[channel];
}

void truncate_to_bytes(arma::fmat& pixels) { truncate_values(pixels.memptr(), pixels.n_elem); }

cv::Mat1f sample_normal(cv::Size size, float mean, float sigma, Random& random) {
  const float* quantiles = facelab::get_normal_quantiles().memptr();
  cv::Mat1f plane(size);
  std::ranges::transform(random.uniform_uint16(plane.total()), plane[0],
                         [=](std::uint16_t value) { return mean + sigma * quantiles[value]; });
  return plane;
}

cv::Mat1f sample_uniform(cv::Size size, float bound, Random& random) {
  auto values = random.uniform_uint16(size.area());
  cv::Mat1f plane;
  cv::Mat1w(size.height, size.width, values.memptr())
      .convertTo(plane, CV_32F, bound / 32768, bound * (0.5 / 32768 - 1));
  return plane;
}

void smooth_in_place(cv::Mat1f plane, double sigma) {
  const int width = 2 * static_cast<int>(std::lround(4 * sigma)) + 1;
  cv::GaussianBlur(plane, plane, {width, width}, sigma, sigma, cv::BORDER_REPLICATE);
}

void blur_along_line(cv::Mat1f plane, Motion motion, double degrees) {
  const int length = 2 * motion.radius;
  const arma::vec weights = arma::normalise(
      arma::exp(-arma::square(arma::regspace(0, length) / motion.sigma) / 2).eval(), 1);
  const double angle = degrees * std::numbers::pi / 180;
  cv::Mat1f padded;
  cv::copyMakeBorder(plane, padded, length, length, length, length, cv::BORDER_REPLICATE);
  plane = 0;
  for (int i = 0; i <= length; ++i) {
    const int dx = static_cast<int>(std::ceil(i * std::cos(angle) - 0.5));
    const int dy = static_cast<int>(std::ceil(i * std::sin(angle) - 0.5));
    // By definition, taps past the image's size are dropped without renormalizing.
    if (std::abs(dx) >= plane.cols || std::abs(dy) >= plane.rows) break;
    for (int y = 0; y < plane.rows; ++y) {
      add_scaled(&padded(length + y + dy, length + dx), static_cast<float>(weights[i]), plane[y],
                 plane.cols);
    }
  }
}

Zoom::Zoom(int length, double factor)
    : input_count(static_cast<int>(std::ceil(length / factor))),
      input_begin((length - input_count) / 2),
      output_count(static_cast<int>(std::lrint(input_count * factor))) {}

void add_zoomed(const cv::Mat1f& plane, const Zoom& x, const Zoom& y, cv::Mat1f sum) {
  const Taps columns = compute_taps(x, sum.cols);
  const Taps rows = compute_taps(y, sum.rows);
  std::vector<float> line(plane.cols);
  for (int row = 0; row < sum.rows; ++row) {
    interpolate_rows(plane[rows.indices[row]], plane[rows.indices[row] + 1], rows.fractions[row],
                     line.data(), plane.cols);
    float* output = sum[row];
    for (int i = 0; i < sum.cols; ++i) {
      const float* input = &line[columns.indices[i]];
      output[i] += input[0] + columns.fractions[i] * (input[1] - input[0]);
    }
  }
}

}  // namespace imagenet_c
