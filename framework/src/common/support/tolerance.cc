#include "common/support/tolerance.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace facelab {

bool are_close(std::span<const double> actual, std::span<const double> expected, double tolerance) {
  std::vector<double> magnitudes;
  for (const double value : expected) {
    if (std::isnormal(value)) magnitudes.push_back(std::abs(value));
  }
  std::ranges::sort(magnitudes);
  const double scale = magnitudes.empty() ? 0 : magnitudes[(magnitudes.size() - 1) * 3 / 4];
  return std::ranges::equal(actual, expected, [&](double a, double b) {
    return a == b || (std::isfinite(b) && std::abs(a - b) <= tolerance * (std::abs(b) + scale));
  });
}

}  // namespace facelab
