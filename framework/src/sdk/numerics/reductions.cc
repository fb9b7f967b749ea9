#include "facelab/reductions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace facelab {
namespace {

constexpr Index kReductionLaneCount = 32;

template <class Compare>
FACELAB_VECTORIZED double find_extremum(std::span<const double> values, Compare is_before) {
  double best = values[0];
  Index i = 0;
  if (values.size() >= 2 * kReductionLaneCount) {
    std::array<double, kReductionLaneCount> lanes;
    lanes.fill(best);
    for (; i + lanes.size() <= values.size(); i += lanes.size()) {
#pragma GCC unroll 4
      for (Index j = 0; j < lanes.size(); ++j)
        lanes[j] = is_before(values[i + j], lanes[j]) ? values[i + j] : lanes[j];
    }
    best = std::ranges::min(lanes, is_before);
  }
  for (; i < values.size(); ++i) best = std::min(best, values[i], is_before);
  return best;
}

}  // namespace

double find_minimum(std::span<const double> values) { return find_extremum(values, std::less()); }

double find_maximum(std::span<const double> values) {
  return find_extremum(values, std::greater());
}

// Only the chunk with the maximum is searched for its index, since that search is not vectorized.
Index find_argmax(std::span<const double> values) {
  constexpr Index kChunkSize = 512;
  double maximum = values[0];
  Index best_chunk = 0;
  for (Index first = 0; first < values.size(); first += kChunkSize) {
    const double value =
        find_maximum(values.subspan(first, std::min<Index>(kChunkSize, values.size() - first)));
    if (value <= maximum) continue;
    maximum = value;
    best_chunk = first;
  }
  return std::ranges::find(values.subspan(best_chunk), maximum) - values.begin();
}

FACELAB_VECTORIZED Index count_at_most(std::span<const double> values, double bound) {
  Index count = 0;
  for (const double value : values) count += value <= bound ? 1 : 0;
  return count;
}

FACELAB_VECTORIZED void convert_to_squared_distances(std::span<double> products,
                                                     const double* norms, double probe_norm) {
  for (Index i = 0; i < products.size(); ++i) {
    const double distance = norms[i] + probe_norm - 2 * products[i];
    products[i] = distance > 0 ? distance : 0;
  }
}

FACELAB_VECTORIZED void negate_roots(std::span<double> values) {
  for (double& value : values) value = -std::sqrt(value);
}

}  // namespace facelab
