#pragma once

// Detects the layout of images that were flattened into vectors. In each function, `samples` is
// value_count × sample_count.

#include "facelab/matrix.h"

namespace facelab {

enum class ColorLayout { kGray, kInterleaved, kPlanar };

/// Returns the color layout of `samples`. If `is_known_rgb`, the result is never kGray.
ColorLayout detect_color_layout(const arma::mat& samples, bool is_known_rgb);

/// Returns the red channel (value_count / 3 × sample_count). `layout` must not be kGray.
arma::mat extract_first_channel(const arma::mat& samples, ColorLayout layout);

/// Returns the number of pixels per scan line (a row or a column) of the grayscale images
/// `samples`, or 0 if they do not appear to be images.
Index detect_line_length(const arma::mat& samples);

}  // namespace facelab
