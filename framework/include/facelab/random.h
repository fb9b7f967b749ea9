#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "facelab/matrix.h"

namespace facelab {

/// A counter-based random stream (Threefry-4x32, 12 rounds) that is reproducible across machines.
/// Use it instead of Armadillo's and the standard library's distributions, which are not.
class Random {
 public:
  explicit Random(std::uint64_t seed);

  /// Returns the independent child stream identified by `name` or `index`. It does not depend on
  /// how many values this stream has generated.
  Random branch(std::string_view name) const;
  Random branch(std::uint64_t index) const;

  /// Returns a uniform value in [0, 1).
  double uniform();
  /// Returns a uniform value in [low, high).
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// Returns a standard normal value.
  double normal();
  /// Returns a matrix (row_count × column_count) of independent standard normal values.
  arma::mat normal(Index row_count, Index column_count);
  /// Returns a uniform integer in [0, bound).
  Index uniform_index(Index bound);
  /// Returns a uniformly random permutation of 0, …, size − 1.
  arma::uvec permutation(Index size);

  /// Returns `count` uniform integers in [0, 65535]. It is vectorized, for per-pixel noise.
  arma::Col<std::uint16_t> uniform_uint16(Index count);
  /// Returns a threshold in [0, 65536] such that a value of uniform_uint16() is less than it with
  /// the given `probability`. The threshold is rounded stochastically, so it is unbiased.
  int sample_threshold(double probability) {
    return static_cast<int>(probability * 65536 + uniform());
  }

 private:
  std::array<std::uint32_t, 4> key_;
  std::uint64_t counter_ = 0;
};

/// Returns the standard normal quantile at (i + 0.5) / 65536 for each 16-bit integer i. Indexed by
/// Random::uniform_uint16(), it gives normal values quickly, within ±4.3.
const arma::fvec& get_normal_quantiles();

}  // namespace facelab
