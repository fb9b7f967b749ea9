// Images, and the decoding, resampling and filtering that plugins share.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "facelab/matrix.h"

namespace facelab {

inline constexpr Index kMaxPixels = 50'000'000;

/// The weights of red, green and blue in gray (ITU-R BT.601).
inline constexpr std::array<float, 3> kLuma = {0.299F, 0.587F, 0.114F};

inline float to_gray(float red, float green, float blue) {
  return kLuma[0] * red + kLuma[1] * green + kLuma[2] * blue;
}

/// The channels to decode an image to.
enum class ColorMode { kGray, kRgb };

/// A grayscale or planar RGB image. Noise and filters receive one channel at a time, unless they
/// declare `accepts_color`.
struct Image {
  /// width × (height · channels). `pixels(x, y)` counts from the top left, so a matrix column is an
  /// image row. Channel k occupies the columns from k · height.
  arma::fmat pixels;
  float white = 255;     ///< Values are in [0, white]; 0 if they have no fixed range.
  bool is_whole = true;  ///< The host rounds the values to integers when it stores them.
  Index channels = 1;    ///< 1 or 3.
  /// Whether it is the luma of an image whose channels differed.
  bool is_from_color = false;

  /// An image of this format, with uninitialized pixels.
  static Image allocate(const Format& format);

  Index width() const { return pixels.n_rows; }
  Index height() const { return pixels.n_cols / channels; }
  Format format() const { return {width(), height(), true, white, is_whole, false, channels}; }

  /// A copy of one channel, as a grayscale image.
  Image get_channel(Index channel) const;

  /// Replaces three channels by their luma. A grayscale image is unchanged.
  void convert_to_grayscale();

  /// Repeats one channel three times. An RGB image is unchanged.
  void convert_to_rgb();

  /// Replaces the pixels of each channel by `transform` of them, which may have another size.
  void transform_channels(const std::function<arma::fmat(const arma::fmat&)>& transform);

  /// If `white` is set, clips the values to [0, white], and rounds them if `is_whole`.
  void quantize();

  /// Returns `white`. Declines if it is 0.
  float required_white() const;

  /// Replaces each value x by white · (x / white)^exponent.
  void apply_gamma(float exponent);
};

void bytes_to_floats(const std::uint8_t* bytes, float* __restrict values, Index count);

/// Decodes a PNM, PNG, JPEG, GIF, BMP or TIFF file, identified by its contents, to 8 or 16 bits a
/// channel. Throws InputError, without the file's name, if it is damaged or is none of these.
Image decode_image(std::string_view bytes, ColorMode mode = ColorMode::kGray);

/// Whether a file that starts with `first_bytes` has the signature of one of those formats.
bool looks_like_image(std::string_view first_bytes);

/// Parses a size that matches kSizePattern, such as `84x96`, as (width, height). Refuses more than
/// kMaxPixels.
std::array<Index, 2> parse_size(std::string_view text);
inline constexpr std::string_view kSizePattern = "[1-9][0-9]{0,4} ?[xX] ?[1-9][0-9]{0,4}";

// The following functions take and return one channel, laid out as Image::pixels.

/// Resamples to `width` × `height` by area averaging.
arma::fmat resize(const arma::fmat& pixels, Index width, Index height);

/// An affine warp to `width` × `height`, with bilinear interpolation and replicated borders. Output
/// pixel (x, y) is read at (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
arma::fmat warp(const arma::fmat& pixels, const std::array<double, 6>& m, Index width,
                Index height);

/// A separable filter with the kernel `weights` along both axes, and replicated borders. A kernel
/// of even length extends one pixel further up and left.
arma::fmat smooth(const arma::fmat& pixels, const arma::fvec& weights);

/// `sigma` is in pixels. The kernel's radius is ⌈3 sigma⌉.
arma::fmat gaussian_blur(const arma::fmat& pixels, double sigma);

/// Replicates the border by `before` pixels at the top and left, and by `after` at the bottom and
/// right. `spare_rows` more rows at the bottom let vectorized loops read past the end.
arma::fmat pad(const arma::fmat& pixels, Index before, Index after, Index spare_rows = 0);

}  // namespace facelab
