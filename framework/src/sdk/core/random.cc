#include "facelab/random.h"

#include <Random123/threefry.h>
#include <xxhash.h>

#include <cstring>
#include <numbers>
#include <numeric>

namespace facelab {
namespace {

constexpr int kThreefryRoundCount = 12;  // The minimum that passes BigCrush (Salmon et al. 2011).
constexpr std::size_t kRandomLaneCount = 64;

using StreamKey = std::array<std::uint32_t, 4>;
constexpr std::size_t kValuesPerBatch = 8 * kRandomLaneCount;  // Four 32-bit words per lane.

[[gnu::always_inline]] inline threefry4x32_ctr_t generate_threefry_block(const StreamKey& key,
                                                                         std::uint64_t counter,
                                                                         std::uint32_t lane) {
  const auto low = static_cast<std::uint32_t>(counter);
  const auto high = static_cast<std::uint32_t>(counter >> 32);
  return threefry4x32_R(kThreefryRoundCount, {{lane, low, high, 0}},
                        {{key[0], key[1], key[2], key[3]}});
}

/// Writes kValuesPerBatch values to `output`. Because the lane indices are bytes, the compiler
/// interleaves four vectors of lanes, which hides the latency of each round.
FACELAB_VECTORIZED void generate_random_batch(const StreamKey key, std::uint64_t counter,
                                              std::uint16_t* __restrict output) {
  static constexpr auto kLaneIndices = [] {
    std::array<std::uint8_t, kRandomLaneCount> indices{};
    std::ranges::iota(indices, 0);
    return indices;
  }();
  for (std::size_t lane = 0; lane < kRandomLaneCount; ++lane) {
    const threefry4x32_ctr_t bits = generate_threefry_block(key, counter, kLaneIndices[lane]);
#pragma GCC unroll 4
    for (std::size_t word = 0; word < 4; ++word)
      std::memcpy(output + 2 * (word * kRandomLaneCount + lane), &bits.v[word],
                  sizeof(std::uint32_t));
  }
}

/// Each quantile is computed by Newton's method, starting from the previous one.
arma::fvec compute_normal_quantiles() {
  constexpr Index kHalfTableSize = 32768;
  arma::fvec table(2 * kHalfTableSize);
  double x = 0;
  for (Index i = 0; i < kHalfTableSize; ++i) {
    const double tail_probability =
        (static_cast<double>(kHalfTableSize - i) - 0.5) / (2 * kHalfTableSize);
    double step = 1;
    while (std::abs(step) > 1e-4) {
      step = (arma::normcdf(-x) - tail_probability) / arma::normpdf(x);
      x += step;
    }
    table[kHalfTableSize + i] = static_cast<float>(x);
    table[kHalfTableSize - 1 - i] = static_cast<float>(-x);
  }
  return table;
}

}  // namespace

const arma::fvec& get_normal_quantiles() {
  static const arma::fvec quantiles = compute_normal_quantiles();
  return quantiles;
}

Random::Random(std::uint64_t seed)
    : key_{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32), 0, 0} {}

Random Random::branch(std::string_view name) const {
  return branch(XXH3_64bits(name.data(), name.size()));
}

Random Random::branch(std::uint64_t index) const {
  const threefry4x32_ctr_t bits =
      generate_threefry_block(key_, index, kRandomLaneCount);  // Only branch() uses this lane.
  Random child(0);
  std::copy_n(bits.v, 4, child.key_.begin());
  return child;
}

double Random::uniform() {
  const threefry4x32_ctr_t bits = generate_threefry_block(key_, counter_++, 0);
  return static_cast<double>((std::uint64_t{bits.v[0]} << 32 | bits.v[1]) >> 11) * 0x1p-53;
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

arma::mat Random::normal(Index row_count, Index column_count) {
  arma::mat values(row_count, column_count);
  values.imbue([this] { return normal(); });
  return values;
}

Index Random::uniform_index(Index bound) {
  return static_cast<Index>(uniform() * static_cast<double>(bound));
}

arma::uvec Random::permutation(Index size) {
  arma::uvec order(size);
  for (Index i = 0; i < size; ++i) {
    const Index j = uniform_index(i + 1);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

arma::Col<std::uint16_t> Random::uniform_uint16(Index count) {
  arma::Col<std::uint16_t> result(count, arma::fill::none);
  Index offset = 0;
  for (; offset + kValuesPerBatch <= count; offset += kValuesPerBatch)
    generate_random_batch(key_, counter_++, &result[offset]);
  if (offset < count) {
    std::array<std::uint16_t, kValuesPerBatch> last_batch;
    generate_random_batch(key_, counter_++, last_batch.data());
    std::copy_n(last_batch.begin(), count - offset, &result[offset]);
  }
  return result;
}

}  // namespace facelab
