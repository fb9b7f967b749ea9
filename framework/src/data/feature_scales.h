#pragma once

#include "facelab/matrix.h"

namespace facelab {

/// Returns whether the Gram matrix of a table, `values` (feature_count × sample_count), is as
/// accurate as that of images, so that it qualifies for Format::has_one_scale. That requires:
/// - features whose standard deviations are within a factor of 100, constant ones aside;
/// - a mean that is within about 30 standard deviations of the origin; and
/// - no sample that is ten times as far from the mean as the median one, since it could hide the
///   scales of a training set that lacks it.
///
/// It selects between computations that agree up to rounding, so it may read the test samples.
bool has_one_scale(const arma::mat& values);

}  // namespace facelab
