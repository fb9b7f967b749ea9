#include "data/alignment.h"

#include <complex>

#include "facelab/error.h"

namespace facelab {
namespace {

/// A point x + iy, so that a similarity transform is z ↦ a z + b.
using Point = std::complex<double>;

constexpr double kMaxDownscaleFactor = 100;  // Bounds the radius of the antialiasing filter.

/// Returns the points with the eye and the mouth corner of the face's own right side first, which
/// are on the left of an upright face. Files differ in which side they call left.
arma::cx_vec sort_landmarks(const Landmarks& landmarks) {
  arma::cx_vec points(landmarks.size() / 2);
  for (Index i = 0; i < points.n_elem; ++i) points[i] = {landmarks[2 * i], landmarks[2 * i + 1]};
  const Point downward = points[3] + points[4] - points[0] - points[1];
  for (const Index first : {0, 3}) {
    if (std::imag(downward * std::conj(points[first + 1] - points[first])) < 0)
      std::swap(points[first], points[first + 1]);
  }
  return points;
}

/// Output pixel z is read at `scale` z + `origin`, after a Gaussian blur of `sigma` input pixels.
arma::fmat warp_similarity(const arma::fmat& pixels, Point scale, Point origin, double sigma,
                           std::array<Index, 2> size) {
  const std::array matrix = {scale.real(), -scale.imag(), origin.real(),
                             scale.imag(), scale.real(),  origin.imag()};
  return sigma > 0 ? warp(gaussian_blur(pixels, sigma), matrix, size[0], size[1])
                   : warp(pixels, matrix, size[0], size[1]);
}

/// Returns the first index and the length of the part of [0, `length`) that is within `margin` of
/// the range of `coordinates`. It has at least one element.
std::array<Index, 2> find_covered_range(const arma::vec& coordinates, double margin, Index length) {
  const auto clamp = [&](double value) {
    return static_cast<Index>(std::clamp(value, 0.0, static_cast<double>(length - 1)));
  };
  const Index first = clamp(coordinates.min() - margin);
  return {first, clamp(coordinates.max() + margin) - first + 1};
}

}  // namespace

void align_by_eyes(Image& image, const Landmarks& eyes, std::array<Index, 2> size,
                   double eye_distance, double eye_height) {
  Point left(eyes[0], eyes[1]);
  Point right(eyes[2], eyes[3]);
  if (left.real() > right.real()) std::swap(left, right);  // Left from the subject's view.
  const auto width = static_cast<double>(size[0]);
  const Point scale = (right - left) / (eye_distance * width);
  const double x = (width - 1 - eye_distance * width) / 2;
  const double y = eye_height * static_cast<double>(size[1]);
  const Point origin(left.real() - scale.real() * x + scale.imag() * y,
                     left.imag() - scale.imag() * x - scale.real() * y);
  const double factor = std::clamp(std::abs(scale), 1.0, kMaxDownscaleFactor);
  image.transform_channels([&](const arma::fmat& pixels) {
    return warp_similarity(pixels, scale, origin, std::sqrt(factor * factor - 1) / 2, size);
  });
}

void align_to_arcface(Image& image, const Landmarks& landmarks, std::array<Index, 2> size) {
  constexpr double kTemplateSide = 112;
  static const arma::cx_vec template_points = {Point(38.2946, 51.6963), Point(73.5318, 51.5014),
                                               Point(56.0252, 71.7366), Point(41.5493, 92.3655),
                                               Point(70.7299, 92.2041)};
  const auto width = static_cast<double>(size[0]);
  const auto height = static_cast<double>(size[1]);
  const arma::cx_vec targets = height / kTemplateSide * template_points + (width - height) / 2;
  const arma::cx_vec sources = sort_landmarks(landmarks);
  // The least-squares a in target = a source + b, inverted.
  const arma::cx_vec centered = sources - arma::mean(sources);
  const Point scale = arma::cdot(centered, centered) / arma::cdot(centered, targets);
  const Point origin = arma::mean(sources) - scale * arma::mean(targets);

  // The field's pipelines interpolate without antialiasing. That is reproduced up to a reduction by
  // 2, where bilinear interpolation still reads every pixel.
  const double factor = std::clamp(std::abs(scale), 2.0, kMaxDownscaleFactor);
  const double sigma = std::sqrt(factor * factor - 4) / 2;
  const arma::cx_vec corners =
      scale * arma::cx_vec{Point(0), Point(width), Point(0, height), Point(width, height)} + origin;
  if (!corners.is_finite()) refuse("its landmarks do not form a face");
  const double margin = 3 * sigma + 2;
  const auto [left, region_width] = find_covered_range(arma::real(corners), margin, image.width());
  const auto [top, region_height] = find_covered_range(arma::imag(corners), margin, image.height());
  const Point frame_origin(static_cast<double>(left) - 1, static_cast<double>(top) - 1);
  image.transform_channels([&](const arma::fmat& pixels) {
    // Only the region that is read, in a black frame that the warp replicates.
    arma::fmat framed(region_width + 2, region_height + 2);
    framed.submat(1, 1, arma::size(region_width, region_height)) =
        pixels.submat(left, top, arma::size(region_width, region_height));
    return warp_similarity(framed, scale, origin - frame_origin, sigma, size);
  });
}

void crop_center(Image& image, std::array<Index, 2> size) {
  const Index width = std::clamp<Index>(image.height() * size[0] / size[1], 1, image.width());
  const Index height = std::clamp<Index>(image.width() * size[1] / size[0], 1, image.height());
  image.transform_channels([&](const arma::fmat& pixels) {
    // Qualified, since arma::resize() is the better match for a subview.
    return facelab::resize(pixels.submat((pixels.n_rows - width) / 2, (pixels.n_cols - height) / 2,
                                         arma::size(width, height)),
                           size[0], size[1]);
  });
}

}  // namespace facelab
