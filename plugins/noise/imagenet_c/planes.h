// The operations that several corruptions share. A plane is one channel, as an OpenCV matrix.

#pragma once

#include "corruptions.h"

namespace imagenet_c {

/// Returns a view of `pixels`, which has the layout of Image::pixels.
cv::Mat1f view_plane(arma::fmat& pixels);

/// Returns a view of each channel of `image`.
std::vector<cv::Mat1f> view_planes(Image& image);

/// Returns the value of `rgb` in `channel` of `image`: its luma, if `image` is grayscale.
float get_channel_value(const Image& image, const std::array<float, 3>& rgb, Index channel);

/// Clips `pixels` to [0, 255], and truncates them to integers.
void truncate_to_bytes(arma::fmat& pixels);

/// Return a plane of independent values: normal, or uniform in (−bound, bound).
cv::Mat1f sample_normal(cv::Size size, float mean, float sigma, Random& random);
cv::Mat1f sample_uniform(cv::Size size, float bound, Random& random);

/// A Gaussian filter with replicated borders, whose kernel ends at 4 `sigma`.
void smooth_in_place(cv::Mat1f plane, double sigma);

/// A blur along a half-line, with Gaussian weights.
struct Motion {
  int radius = 0;  ///< The line has 2 `radius` + 1 taps.
  double sigma = 0;
};

/// Blurs `plane` in the direction `degrees`, with replicated borders.
void blur_along_line(cv::Mat1f plane, Motion motion, double degrees);

/// The magnification of the middle of an axis. Linear interpolation maps the first and the last of
/// `input_count` pixels to those of `output_count`.
struct Zoom {
  Zoom(int length, double factor);

  int input_count;
  int input_begin;
  int output_count;  ///< At least `length`.
};

/// Magnifies `plane`, and adds the top left of the result to `sum`.
void add_zoomed(const cv::Mat1f& plane, const Zoom& x, const Zoom& y, cv::Mat1f sum);

}  // namespace imagenet_c
