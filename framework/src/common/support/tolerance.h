#pragma once

#include <span>

namespace facelab {

/// For comparisons in which a mismatch only causes recomputation. Allows for single-precision
/// rounding.
inline constexpr double kRecomputeTolerance = 1e-5;
/// For comparisons in which a mismatch is an error.
inline constexpr double kErrorTolerance = 1e-4;

/// Whether the sizes are equal and each |actual - expected| <= tolerance · (|expected| + scale).
/// The scale is the upper quartile of the nonzero magnitudes in `expected`, so that neither
/// rounding near zero nor a few huge values decide the result.
bool are_close(std::span<const double> actual, std::span<const double> expected, double tolerance);

}  // namespace facelab
