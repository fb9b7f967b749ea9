#include <numeric>

#include "planes.h"

namespace imagenet_c {
namespace {

/// Returns a disk of unit sum, smoothed by a Gaussian of `edge_sigma`. The smoothing reflects at
/// the edge of a square of radius max(8, `radius`), so the largest disks sum to slightly over 1.
cv::Mat1f make_disk_kernel(int radius, double edge_sigma) {
  const int center = std::max(radius, 8);
  cv::Mat1f disk(2 * center + 1, 2 * center + 1);
  for (int y = -center; y <= center; ++y) {
    for (int x = -center; x <= center; ++x)
      disk(center + y, center + x) = x * x + y * y <= radius * radius ? 1 : 0;
  }
  disk /= cv::sum(disk)[0];
  const int edge_width = radius <= 8 ? 3 : 5;
  cv::GaussianBlur(disk, disk, {edge_width, edge_width}, edge_sigma);
  disk.setTo(0, disk < 1e-12);  // Arithmetic on tiny values is slow, and zeros are skipped.
  return disk(cv::boundingRect(disk > 0)).clone();
}

/// Returns the index of the source of each pixel. In each pass, from the bottom right, every
/// interior pixel is overwritten by one at an offset in [−max_offset, max_offset) along each axis.
std::vector<int> sample_glass_sources(cv::Size size, int max_offset, int pass_count,
                                      Random& random) {
  std::vector<int> offsets;
  for (int dy = -max_offset; dy < max_offset; ++dy) {
    for (int dx = -max_offset; dx < max_offset; ++dx) offsets.push_back(dy * size.width + dx);
  }
  std::vector<int> sources(size.area());
  std::ranges::iota(sources, 0);
  for (int pass = 0; pass < pass_count; ++pass) {
    const auto draws = random.uniform_uint16(sources.size());
    for (int y = size.height - max_offset; y > max_offset; --y) {
      for (int x = size.width - max_offset; x > max_offset; --x) {
        const int i = y * size.width + x;
        sources[i] = sources[i + offsets[draws[i] * offsets.size() >> 16]];
      }
    }
  }
  return sources;
}

}  // namespace

void apply_gaussian_blur(Image& image, Index level, Random& /*random*/) {
  constexpr BySeverity<double> kSigmas = {1, 2, 3, 4, 6};
  for (const cv::Mat1f& plane : view_planes(image)) smooth_in_place(plane, kSigmas[level]);
}

void apply_defocus_blur(Image& image, Index level, Random& /*random*/) {
  static const BySeverity<cv::Mat1f> kernels = {make_disk_kernel(3, 0.1), make_disk_kernel(4, 0.5),
                                                make_disk_kernel(6, 0.5), make_disk_kernel(8, 0.5),
                                                make_disk_kernel(10, 0.5)};
  for (cv::Mat1f& plane : view_planes(image)) cv::filter2D(plane, plane, -1, kernels[level]);
}

void apply_glass_blur(Image& image, Index level, Random& random) {
  constexpr BySeverity<double> kSigmas = {0.7, 0.9, 1, 1.1, 1.5};
  constexpr BySeverity<int> kMaxOffsets = {1, 2, 2, 3, 4};
  constexpr BySeverity<int> kPassCounts = {2, 1, 3, 2, 2};
  std::vector<cv::Mat1f> planes = view_planes(image);
  const std::vector<int> sources =
      sample_glass_sources(planes[0].size(), kMaxOffsets[level], kPassCounts[level], random);
  for (const cv::Mat1f& plane : planes) smooth_in_place(plane, kSigmas[level]);
  truncate_to_bytes(image.pixels);
  for (cv::Mat1f& plane : planes) {
    const cv::Mat1f smoothed = plane.clone();
    std::ranges::transform(sources, plane[0], [values = smoothed[0]](int i) { return values[i]; });
    smooth_in_place(plane, kSigmas[level]);
  }
}

void apply_motion_blur(Image& image, Index level, Random& random) {
  constexpr BySeverity<Motion> kMotions = {{{10, 3}, {15, 5}, {15, 8}, {15, 12}, {20, 15}}};
  const double degrees = random.uniform(-45, 45);
  for (const cv::Mat1f& plane : view_planes(image))
    blur_along_line(plane, kMotions[level], degrees);
}

void apply_zoom_blur(Image& image, Index level, Random& /*random*/) {
  // The mean of the image and of its magnifications by 1, 1 + step, 1 + 2 step, …
  constexpr BySeverity<double> kSecondFactors = {1.01, 1.01, 1.02, 1.02, 1.03};
  constexpr BySeverity<int> kFactorCounts = {12, 16, 11, 13, 11};
  for (cv::Mat1f& plane : view_planes(image)) {
    const cv::Mat1f original = plane.clone();
    for (int i = 0; i < kFactorCounts[level]; ++i) {
      const double factor = 1 + i * (kSecondFactors[level] - 1);
      add_zoomed(original, Zoom(plane.cols, factor), Zoom(plane.rows, factor), plane);
    }
  }
  image.pixels /= static_cast<float>(kFactorCounts[level] + 1);
}

}  // namespace imagenet_c
