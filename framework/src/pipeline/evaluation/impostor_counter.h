#pragma once

#include <map>

#include "common/domain/record.h"
#include "facelab/matrix.h"
#include "pipeline/evaluation/histogram.h"

namespace facelab {

/// The number of scores that justifies a separate thread.
inline constexpr Index kScoresPerTask = 1 << 19;

/// The number of impostor trials that one threshold accepts, by row and by column of their scores.
struct FalseAcceptLocations {
  IndexList by_row;
  IndexList by_column;  ///< Over all blocks.
};

/// Counts the impostor scores that reach each of many thresholds, and retains almost none of them.
///
/// The thresholds may be known only up to rounding error while the scores are added. Each then has
/// an interval around its estimate, and the few scores inside one are kept, so counts stay exact.
class ImpostorCounter {
 public:
  /// `thresholds` must be finite, and not empty. If `are_estimates`, each stands for any value
  /// within a relative 10⁻¹⁰ or so.
  ImpostorCounter(std::span<const double> thresholds, bool are_estimates);

  /// Whether count_accepted() can take `threshold`. Requires `are_estimates`.
  bool covers_threshold(double threshold) const { return histogram_.find_bin(threshold) % 2 == 1; }

  /// Adds `scores`, in which −∞ marks an element that is no impostor trial. Returns false if too
  /// many distinct scores lie inside the intervals; the counts are then invalid.
  bool add(const arma::mat& scores);

  /// For each of `thresholds`, in descending order: the number of scores that are at least as high.
  std::vector<std::uint64_t> count_accepted(std::vector<double> thresholds) const;

 private:
  bool are_estimates_;
  Histogram histogram_;  // With estimates, its odd bins are the intervals.
  std::vector<std::uint64_t> bin_counts_;
  std::map<double, std::uint64_t, std::greater<>> interval_scores_;  // With their multiplicities.
};

/// Adds the `scores` that are at least `threshold` to `locations`. All calls have the same rows.
void locate_false_accepts(const arma::mat& scores, double threshold,
                          FalseAcceptLocations& locations);

}  // namespace facelab
