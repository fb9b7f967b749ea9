// Decision thresholds for pair verification. A pair is accepted if its score is at least the
// threshold.

#pragma once

#include <functional>
#include <optional>
#include <span>

#include "common/domain/split.h"

namespace facelab {

using SampleFilter = std::function<bool(std::uint32_t sample)>;

/// Scored pairs of several folds, from which a threshold is selected without one of the folds.
class ThresholdSelector {
 public:
  struct Selection {
    double threshold;
    std::size_t correct_count;  ///< Among the pairs that selected it.
  };

  /// `scores` has one element for each of `pairs`, which are those of `fold`. A pair is omitted if
  /// `is_kept`, unless it is null, rejects the index of its probe.
  void add(std::span<const double> scores, const PairList& pairs, std::uint32_t fold,
           const SampleFilter& is_kept = {});

  /// Returns the lowest of the most accurate thresholds. It is midway between two adjacent scores,
  /// or infinite.
  Selection maximize_accuracy(std::optional<std::uint32_t> excluded_fold = std::nullopt);

  /// Returns the lowest threshold whose false match rate is at most `rate`; NaN if one false match
  /// would exceed that.
  double limit_false_matches(double rate, std::optional<std::uint32_t> excluded_fold);

 private:
  struct Trial {
    double score;
    std::uint32_t fold;
    bool is_genuine;
  };

  /// The trials outside `excluded_fold`, by ascending score.
  std::vector<Trial> list_trials(std::optional<std::uint32_t> excluded_fold);

  std::vector<Trial> trials_;
  bool is_sorted_ = true;
};

}  // namespace facelab
