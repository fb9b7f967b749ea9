#pragma once

#include <vector>

#include "facelab/matrix.h"

namespace facelab {

/// Returns a Mapping from images (pixel_count × sample_count) to histograms of local binary
/// patterns (grid_size² · bin_count × sample_count). The cells are in row-major order, and each
/// cell's histogram sums to 1.
///
/// Bit n of a pixel's code is set if neighbor n is at least as bright as the pixel. The neighbors
/// lie on a circle, counterclockwise from the right, and are interpolated bilinearly.
///
/// - `format`: the width and height of the images.
/// - `radius`: the radius of the circle, in pixels. A border of this width has no codes.
/// - `grid_size`: the number of cells along each side. Declines if a cell would be empty.
/// - `bin_by_code`: the histogram bin of each of the 2^neighbor_count codes. Its maximum is
///   bin_count − 1.
Mapping make_lbp_extractor(const Format& format, Index radius, Index grid_size,
                           std::vector<Index> bin_by_code);

}  // namespace facelab
