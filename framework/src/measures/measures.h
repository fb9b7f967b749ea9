// A measure is one number for each repeat: an Accumulator consumes the repeat split by split, and
// the measure computes its value from the finalized accumulator. Those that need only the
// classes and the scores are plugins (plugin_measure.h). The MeasureSet adds those that need the
// ranks, the ROC counts or the thresholds that a record holds in place of the scores.

#pragma once

#include <functional>

#include "measures/accumulator.h"
#include "measures/statistics.h"

namespace facelab {

/// Whether a measure is defined for one repeat.
struct Applicability {
  bool is_applicable = true;
  /// Sentences for captions and for measures.csv: why there is no value, or how to interpret it.
  std::vector<std::string> notes{};
};

struct MeasureDefinition {
  enum class Unit {
    kFraction,  ///< In [0, 1]. Tables and figures show a percentage, and tables mark the best.
    kCount,     ///< Shown unscaled and unmarked.
    kNumber,    ///< Shown unscaled, with three decimals.
  };
  /// The protocols under which a measure is defined.
  enum class Scope { kAll, kIdentification, kPairs };
  enum class Direction { kHigherIsBetter, kLowerIsBetter };

  struct Result {
    Fraction value;  ///< NaN if the measure is not applicable.
    std::vector<std::string> notes;
  };

  std::string name;   ///< As in `report: {measures}` and the columns of measures.csv.
  std::string title;  ///< For captions and axis labels.
  Scope scope = Scope::kAll;
  Unit unit = Unit::kFraction;
  Direction direction = Direction::kHigherIsBetter;
  Interval range{0, 1};       ///< Of the possible values. It may be infinite.
  bool needs_scores = false;  ///< Whether it reads record_arrays::kClassScores.
  /// Whether it needs more than a validation fold has, such as unenrolled probes.
  bool is_test_only = false;
  /// Whether its values on subgroups are comparable only if each has every class, as precision's.
  bool needs_every_class = false;
  /// Whether, for more than two classes, it is a point of the ROC curve of VerificationCounts.
  bool uses_verification_counts = false;
  /// Whether impostor trials set its threshold, as for a rate at a FAR.
  bool has_impostor_threshold = false;
  /// If null, the measure is always applicable.
  std::function<Applicability(AccumulatorCache&)> check_applicability{};
  /// Called only if the measure is applicable. It may still decline.
  std::function<Fraction(AccumulatorCache&)> compute;
  /// Set if the measure is a proportion of trials, which then has counts for any subgroup.
  std::function<TrialOutcomes(const SplitResult&)> list_outcomes{};

  bool is_fraction() const { return unit == Unit::kFraction; }
  bool applies_to(bool has_pairs) const {
    return scope == Scope::kAll || (scope == Scope::kPairs) == has_pairs;
  }
  Result evaluate(AccumulatorCache& accumulators) const;
};

/// The measures of one run, in the column order of measures.csv.
class MeasureSet {
 public:
  /// The measures of the host.
  MeasureSet();

  void add(MeasureDefinition measure) { measures_.push_back(std::move(measure)); }

  const MeasureDefinition& operator[](std::size_t index) const { return measures_[index]; }
  std::size_t size() const { return measures_.size(); }
  auto begin() const { return measures_.begin(); }
  auto end() const { return measures_.end(); }

  std::vector<std::string> list_names() const;

  /// Refuses an unknown name.
  std::size_t find_index(const std::string& name) const;

 private:
  std::vector<MeasureDefinition> measures_;
};

/// The indices of `accuracy` and `error` in any MeasureSet.
inline constexpr std::size_t kAccuracyIndex = 0;
inline constexpr std::size_t kErrorIndex = 1;

/// The cumulative match characteristic (CMC).
class CumulativeMatch : public Accumulator {
 public:
  using Accumulator::Accumulator;

  void add(const SplitResult& result) override;

  /// Returns the fraction of test samples whose true class is among the `rank` highest scores.
  Fraction compute_rank_accuracy(std::uint32_t rank) const;

 private:
  std::vector<std::size_t> counts_by_rank_;  // Rank 0 stands for a class that is not enrolled.
  std::size_t test_count_ = 0;
};

}  // namespace facelab
