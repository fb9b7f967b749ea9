#pragma once

#include <functional>
#include <optional>

#include "common/domain/manifest.h"
#include "common/domain/record.h"
#include "measures/statistics.h"

namespace facelab {

/// How one fold of the protocol `pairs` is decided. A score at or above a threshold is a match.
struct PairDecisions {
  const PairList* pairs = nullptr;
  bool has_own_model = false;    ///< If so, its scores are not on the scale of the other folds'.
  double threshold = NAN;        ///< The most accurate on other folds, under the cell's noise.
  double clean_threshold = NAN;  ///< From other folds without noise. NaN if they are too small.
  double target_fmr = 0;  ///< What `clean_threshold` is set to; 0 if it is the most accurate.
};

/// For each element of Split::test: whether it counts in the numerator of a proportion, or nullopt
/// if it is not in the denominator.
using TrialOutcomes = std::vector<std::optional<bool>>;

struct SplitResult {
  const Split* split;
  Record record;
  std::vector<bool> is_correct{};  ///< For each element of Split::test.
  PairDecisions decisions{};       ///< Set if the repeat is ok, and the protocol is `pairs`.

  bool has_pairs() const { return decisions.pairs != nullptr; }
  Fraction compute_accuracy() const;
  /// The wrong decisions among the genuine, or the impostor, pairs at the clean threshold.
  TrialOutcomes list_errors(bool of_genuine_pairs) const;
  /// Their rate; NaN without a clean threshold.
  Fraction compute_error_rate(bool of_genuine_pairs) const;
};

/// One cell in one repeat: a row of results.csv. The counts are pooled over the folds.
struct Repeat {
  /// Which of the probes it has. See RepeatSubsetter.
  enum class Extent { kWhole, kSubgroup, kReplicate };

  Status status = Status::kOk;
  std::string reason{};
  std::vector<SplitResult> folds{};
  std::size_t train_size = 0;  ///< The mean over the folds, rounded.
  std::size_t test_size = 0;
  std::size_t correct_count = 0;
  std::size_t duplicate_count = 0;      ///< Test samples that have a duplicate in training.
  std::size_t unscored_duplicates = 0;  ///< The duplicates that `test_size` excludes.
  std::size_t unenrolled_count = 0;
  Extent extent = Extent::kWhole;

  bool is_ok() const { return status == Status::kOk; }
  bool has_pairs() const { return !folds.empty() && folds[0].has_pairs(); }
  /// The fraction of all test samples; for pairs, the mean of the folds' fractions.
  Fraction compute_accuracy() const;
  /// For pairs, the standard deviation of the folds' accuracies / √(fold count); otherwise NaN.
  double compute_standard_error() const;
  /// The mean over the folds of `compute`; NaN if any value is.
  Fraction average_folds(const std::function<Fraction(const SplitResult&)>& compute) const;
};

}  // namespace facelab
