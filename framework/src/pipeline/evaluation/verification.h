#pragma once

#include <list>
#include <optional>

#include "pipeline/evaluation/impostor_counter.h"

namespace facelab {

/// Reduces the scores of genuine and impostor trials to the counts that define their ROC curve.
///
/// Each genuine score is a threshold, so no impostor score can be counted until all are known. By
/// default the scores are therefore retained. After start_streaming() they are counted against
/// estimates of the thresholds instead, and if those prove wrong, in a second pass.
class VerificationAccumulator {
 public:
  /// Call it before add(). `genuine_estimates` may be in any order, wrong, or empty.
  void start_streaming(std::vector<double> genuine_estimates);

  /// Each element of `scores` is one trial; higher means more similar. All blocks have the same
  /// rows. `genuine_indices` holds the distinct linear indices of the genuine trials, and all other
  /// elements are impostor trials. `scores` may be retained, so move it in.
  void add(arma::mat scores, std::span<const Index> genuine_indices);

  /// After all blocks: returns whether they must all be added again, in the same order.
  bool start_second_pass();
  bool is_second_pass() const { return pass_ == Pass::kSecond; }

  struct Result {
    VerificationCounts counts;
    /// At the highest genuine score whose false accept rate reaches its false reject rate. When
    /// streaming, that threshold is found from the first block's impostor trials. Empty if there is
    /// no genuine trial.
    FalseAcceptLocations locations;
  };

  /// Returns the result over all trials. Call it once.
  Result finalize();

 private:
  /// Counts `block`, whose genuine elements are masked with −∞.
  void count_streamed(const arma::mat& block, Index impostor_count);

  std::vector<double> genuine_scores_;
  std::uint64_t impostor_count_ = 0;
  std::list<arma::mat> retained_blocks_;  // A vector would copy the blocks whenever it grew.

  enum class Pass { kRetaining, kFirst, kSecond } pass_ = Pass::kRetaining;
  std::vector<double> thresholds_;  // Those of `counter_`.
  std::optional<ImpostorCounter> counter_;
  double equal_error_threshold_ = 0;
  FalseAcceptLocations locations_;
};

}  // namespace facelab
