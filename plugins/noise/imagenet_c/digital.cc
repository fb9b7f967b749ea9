// Changes of color, of geometry and of encoding.

#include "jpeg_codec/round_trip.h"
#include "planes.h"

namespace imagenet_c {
namespace {

/// Adds `increment` to the value of HSV, max(red, green, blue). Hue and saturation are unchanged.
FACELAB_VECTORIZED void raise_hsv_value(float* __restrict red, float* __restrict green,
                                        float* __restrict blue, float increment, Index count) {
  for (Index i = 0; i < count; ++i) {
    const float value = std::max(red[i], std::max(green[i], blue[i]));
    const float new_value = std::min(value + increment, 255.0F);
    const float gain = new_value / std::max(value, 1.0F);
    red[i] = new_value - gain * (value - red[i]);
    green[i] = new_value - gain * (value - green[i]);
    blue[i] = new_value - gain * (value - blue[i]);
  }
}

/// Replaces the saturation s of HSV by min(1, `gain` s + `offset`). The hue of gray is red.
FACELAB_VECTORIZED void map_hsv_saturation(float* __restrict red, float* __restrict green,
                                           float* __restrict blue, float gain, float offset,
                                           Index count) {
  for (Index i = 0; i < count; ++i) {
    const float value = std::max(red[i], std::max(green[i], blue[i]));
    const float chroma = value - std::min(red[i], std::min(green[i], blue[i]));
    const float gray_deficit = 1 - std::min(chroma, 1.0F);  // 1 for gray, and otherwise 0.
    const float scale = std::min(value, gain * chroma + offset * value) / (chroma + gray_deficit);
    red[i] = value - scale * (value - red[i]);
    green[i] = value - scale * (value - green[i] + gray_deficit);
    blue[i] = value - scale * (value - blue[i] + gray_deficit);
  }
}

/// Returns `count` rows, each the rounded mean of the rows of `plane` whose centers it covers.
cv::Mat1f average_rows(const cv::Mat1f& plane, int count) {
  const double scale = static_cast<double>(plane.rows) / count;
  cv::Mat1f result(count, plane.cols, 0.0F);
  for (int row = 0; row < count; ++row) {
    const double center = (row + 0.5) * scale;
    const int begin = cvFloor(center - scale / 2 + 0.5);
    const int end = cvFloor(center + scale / 2 + 0.5);
    float* sums = result[row];
    for (int y = begin; y < end; ++y)
      std::transform(sums, sums + plane.cols, plane[y], sums, std::plus());
    std::transform(sums, sums + plane.cols, sums,
                   [row_count = static_cast<float>(end - begin)](float sum) {
                     return static_cast<float>(static_cast<int>(sum / row_count + 0.5F));
                   });
  }
  return result;
}

/// Returns the nearest of `input_count` pixels to each of `output_count` that span the same length.
std::vector<int> find_nearest_pixels(int input_count, int output_count) {
  const double step = static_cast<double>(input_count) / output_count;
  std::vector<int> indices(output_count);
  double position = step / 2;  // Accumulated, as in Pillow, since that decides exact ties.
  for (int& index : indices) {
    index = static_cast<int>(position);
    position += step;
  }
  return indices;
}

}  // namespace

void raise_brightness(Image& image, Index level, Random& /*random*/) {
  const float increment = 25.5F * static_cast<float>(level + 1);
  if (image.channels == 1) {
    image.pixels += increment;
    return;
  }
  std::vector<cv::Mat1f> planes = view_planes(image);
  raise_hsv_value(planes[0][0], planes[1][0], planes[2][0], increment, planes[0].total());
}

void change_saturation(Image& image, Index level, Random& /*random*/) {
  constexpr BySeverity<float> kGains = {0.3, 0.1, 2, 5, 20};
  constexpr BySeverity<float> kOffsets = {0, 0, 0, 0.1, 0.2};
  if (image.channels == 1) return;
  std::vector<cv::Mat1f> planes = view_planes(image);
  map_hsv_saturation(planes[0][0], planes[1][0], planes[2][0], kGains[level], kOffsets[level],
                     planes[0].total());
}

void reduce_contrast(Image& image, Index level, Random& /*random*/) {
  constexpr BySeverity<double> kGains = {0.4, 0.3, 0.2, 0.1, 0.05};
  for (cv::Mat1f& plane : view_planes(image))
    plane.convertTo(plane, -1, kGains[level], (1 - kGains[level]) * cv::mean(plane)[0]);
}

void apply_elastic_transform(Image& image, Index level, Random& random) {
  constexpr BySeverity<float> kStrengths = {12.5, 16.25, 21.25, 25, 30};
  std::vector<cv::Mat1f> planes = view_planes(image);
  const cv::Size size = planes[0].size();
  const auto sample_displacements = [&] {
    const cv::Size2d sigma = cv::Size2d(size) * 0.01;
    cv::Mat1f field =
        sample_uniform(size, 0.005F * static_cast<float>(size.height) * kStrengths[level], random);
    cv::GaussianBlur(
        field, field,
        {2 * cvFloor(3 * sigma.width + 0.5) + 1, 2 * cvFloor(3 * sigma.height + 0.5) + 1},
        sigma.width, sigma.height, cv::BORDER_REFLECT);
    return field;
  };
  cv::Mat1f source_x = sample_displacements();
  cv::Mat1f source_y = sample_displacements();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      source_x(y, x) += static_cast<float>(x);
      source_y(y, x) += static_cast<float>(y);
    }
  }
  for (cv::Mat1f& plane : planes)
    cv::remap(plane.clone(), plane, source_x, source_y, cv::INTER_LINEAR, cv::BORDER_REFLECT);
}

void pixelate(Image& image, Index level, Random& /*random*/) {
  constexpr BySeverity<double> kScales = {0.6, 0.5, 0.4, 0.3, 0.25};
  for (cv::Mat1f& plane : view_planes(image)) {
    const cv::Size size(cvFloor(plane.cols * kScales[level]), cvFloor(plane.rows * kScales[level]));
    const cv::Mat1f reduced = average_rows(average_rows(plane.t(), size.width).t(), size.height);
    const std::vector<int> columns = find_nearest_pixels(size.width, plane.cols);
    const std::vector<int> rows = find_nearest_pixels(size.height, plane.rows);
    for (int y = 0; y < plane.rows; ++y) {
      if (y > 0 && rows[y] == rows[y - 1]) {
        std::copy_n(plane[y - 1], plane.cols, plane[y]);
      } else {
        std::ranges::transform(columns, plane[y],
                               [row = reduced[rows[y]]](int x) { return row[x]; });
      }
    }
  }
}

void compress_as_jpeg(Image& image, Index level, Random& /*random*/) {
  constexpr BySeverity<int> kQualities = {25, 18, 15, 10, 7};
  jpeg_codec::round_trip(image, kQualities[level]);
}

}  // namespace imagenet_c
