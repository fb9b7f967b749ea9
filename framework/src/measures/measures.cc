#include "measures/measures.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "facelab/error.h"
#include "measures/roc.h"

namespace facelab {
namespace {

Fraction make_fraction(std::size_t numerator, std::size_t denominator) {
  return {static_cast<double>(numerator), static_cast<double>(denominator)};
}

/// The mean output dimension of the splits' models.
class MeanDimensions : public Accumulator {
 public:
  using Accumulator::Accumulator;

  void add(const SplitResult& result) override {
    sum_ += result.record.fit.dimensions;
    ++split_count_;
  }

  Fraction compute_mean() const { return {sum_ / split_count_}; }

 private:
  double sum_ = 0;
  double split_count_ = 0;
};

/// Returns a Measure::compute that calls `method` with `arguments` on the accumulator of its class.
template <class Type, class Value, class... Parameters, class... Arguments>
auto compute_with(Value (Type::*method)(Parameters...) const, Arguments... arguments) {
  return [=](AccumulatorCache& accumulators) {
    return Fraction{(accumulators.get<Type>().*method)(arguments...)};
  };
}

/// For a measure that is computed from `curves`, a member of `roc` that is built from margins.
/// `subject` names the measure in the notes.
Applicability check_margin_curves(const RocCurves& roc, const std::vector<RocCurve>& curves,
                                  const char* subject, bool is_pooled) {
  const DatasetInfo& dataset = roc.dataset();
  if (curves.empty() && !roc.has_margins && dataset.classes.size() <= kMaxAucClassCount) {
    return {false,
            {fmt::format("The stored results lack the scores for {}; run the experiment again.",
                         subject)}};
  }
  if (curves.empty()) {
    return {false,
            {fmt::format("There is no value for {} unless every class is trained and tested.",
                         subject)}};
  }
  Applicability applicability;
  if (roc.positive_class)
    applicability.notes.push_back(describe_positive_class(dataset, *roc.positive_class));
  if (is_pooled) {
    applicability.notes.push_back(
        fmt::format("The folds' scores are pooled for {}. That is pessimistic, most of all for a "
                    "model that follows its training set's class sizes.",
                    subject));
  }
  return applicability;
}

Applicability check_auc(AccumulatorCache& accumulators) {
  const auto& roc = accumulators.get<RocCurves>();
  if (accumulators.repeat().has_pairs() && roc.auc_curves.empty())
    return {false, {"There is no ROC curve without both genuine and impostor pairs."}};
  if (accumulators.repeat().has_pairs()) return {};
  if (roc.auc_curves.empty() && roc.dataset().classes.size() > kMaxAucClassCount)
    return {false, {fmt::format("There is no AUC for more than {} classes.", kMaxAucClassCount)}};
  return check_margin_curves(roc, roc.auc_curves, "the AUC", roc.is_auc_pooled);
}

Applicability check_verification(AccumulatorCache& accumulators) {
  const auto& roc = accumulators.get<RocCurves>();
  if (roc.positive_class) {
    return check_margin_curves(roc, roc.rate_curves, "the EER and rates at a FAR",
                               roc.are_rates_pooled);
  }
  if (!roc.rate_curves.empty()) return {};
  if (accumulators.repeat().has_pairs() && roc.auc_curves.empty()) return check_auc(accumulators);
  if (accumulators.repeat().has_pairs()) {
    return {false,
            {fmt::format("A fitted method has no EER or rate at a FAR on folds of fewer than {} "
                         "genuine or impostor pairs.",
                         kMinProbesPerFold)}};
  }
  return {false,
          {fmt::format("There are no verification figures for folds of fewer than {} probes: each "
                       "fold has its own model, so their scores cannot be pooled.",
                       kMinProbesPerFold)}};
}

Fraction compute_accuracy(AccumulatorCache& accumulators) {
  return accumulators.repeat().compute_accuracy();
}

Fraction compute_error_rate(AccumulatorCache& accumulators) {
  const auto [correct_count, count] = compute_accuracy(accumulators);
  return {count - correct_count, count};
}

TrialOutcomes list_decisions(const SplitResult& result, bool counts_correct) {
  TrialOutcomes outcomes;
  for (const bool is_correct : result.is_correct)
    outcomes.emplace_back(is_correct == counts_correct);
  return outcomes;
}

TrialOutcomes list_rank_outcomes(const SplitResult& result, std::uint32_t max_rank) {
  TrialOutcomes outcomes;
  for (const std::uint32_t rank : result.record.arrays.get(record_arrays::kRanks))
    outcomes.emplace_back(rank > 0 && rank <= max_rank);
  return outcomes;
}

Applicability check_embedding_cosine(AccumulatorCache& accumulators) {
  const NamedArrays& arrays = accumulators.repeat().folds[0].record.arrays;
  if (arrays.get(record_arrays::kCleanPairScores).empty() ||
      !arrays.get(record_arrays::kEmbeddingCosines).empty())
    return {};
  return {false, {"There is no embedding cosine where the noise corrupts no probe."}};
}

Fraction compute_embedding_cosine(AccumulatorCache& accumulators) {
  std::vector<double> cosines;
  for (const SplitResult& fold : accumulators.repeat().folds)
    cosines.append_range(fold.record.arrays.get(record_arrays::kEmbeddingCosines));
  return {cosines.empty() ? 1 : compute_estimate(cosines).mean};
}

/// The false non-match rate if `of_genuine_pairs`, and otherwise the false match rate.
MeasureDefinition make_clean_threshold_measure(const char* name, const char* title,
                                               bool of_genuine_pairs) {
  const auto compute = [=](AccumulatorCache& accumulators) {
    return accumulators.repeat().average_folds(
        std::bind_back(&SplitResult::compute_error_rate, of_genuine_pairs));
  };
  const auto check_applicability = [=](AccumulatorCache& accumulators) -> Applicability {
    const double target = accumulators.repeat().folds[0].decisions.target_fmr;
    if (target == 0)
      return {true,
              {"The FMR and FNMR are at the threshold that is most accurate on clean pairs."}};
    if (!compute(accumulators).is_nan())
      return {
          true,
          {fmt::format("The FMR and FNMR are at the threshold for an FMR of {:g}% on clean pairs.",
                       100 * target)}};
    return {
        false,
        {fmt::format("With target_fmr {:g}, there is no FMR or FNMR where fewer than {} impostor "
                     "pairs select the threshold; a fitted method has those of one fold.",
                     target, count_required_impostors(target))}};
  };
  return {.name = name,
          .title = title,
          .scope = MeasureDefinition::Scope::kPairs,
          .direction = MeasureDefinition::Direction::kLowerIsBetter,
          .is_test_only = true,
          .check_applicability = check_applicability,
          .compute = compute,
          .list_outcomes = std::bind_back(&SplitResult::list_errors, of_genuine_pairs)};
}

Applicability check_dimensions(AccumulatorCache& accumulators) {
  return {accumulators.get<MeanDimensions>().compute_mean().value() > 0};
}

MeasureDefinition make_rank_measure(std::uint32_t rank) {
  return {.name = fmt::format("rank_{}", rank),
          .title = fmt::format("Rank-{} accuracy", rank),
          .scope = MeasureDefinition::Scope::kIdentification,
          .compute = compute_with(&CumulativeMatch::compute_rank_accuracy, rank),
          .list_outcomes = std::bind_back(list_rank_outcomes, rank)};
}

MeasureDefinition make_true_accept_measure(double false_accept_rate) {
  const auto compute = compute_with(&RocCurves::find_true_accept_rate, false_accept_rate);
  const auto check_applicability = [=](AccumulatorCache& accumulators) {
    Applicability applicability = check_verification(accumulators);
    if (applicability.is_applicable && compute(accumulators).is_nan()) {
      applicability.is_applicable = false;
      applicability.notes.push_back(
          fmt::format("A rate at {:g}% FAR has no value where a ROC curve has fewer than "
                      "{} impostor trials.",
                      100 * false_accept_rate, count_required_impostors(false_accept_rate)));
    }
    return applicability;
  };
  return {.name = fmt::format("tar_at_far_{}", false_accept_rate),
          .title = fmt::format("True accepts at {:g}% FAR", 100 * false_accept_rate),
          .uses_verification_counts = true,
          .has_impostor_threshold = true,
          .check_applicability = check_applicability,
          .compute = compute};
}

MeasureDefinition make_open_set_measure(double false_alarm_rate) {
  const auto compute = compute_with(&OpenSetCurve::find_identification_rate, false_alarm_rate);
  const auto check_applicability = [=](AccumulatorCache& accumulators) -> Applicability {
    if (!accumulators.get<OpenSetCurve>().has_unenrolled_probes()) return {false};
    if (!compute(accumulators).is_nan()) return {};
    return {false,
            {fmt::format("A rate at {:g}% false alarms has no value where a split has fewer "
                         "than {} unenrolled probes.",
                         100 * false_alarm_rate, count_required_impostors(false_alarm_rate))}};
  };
  return {
      .name = fmt::format("dir_at_far_{}", false_alarm_rate),
      .title = fmt::format("Open-set identification at {:g}% false alarms", 100 * false_alarm_rate),
      .scope = MeasureDefinition::Scope::kIdentification,
      .is_test_only = true,
      .has_impostor_threshold = true,
      .check_applicability = check_applicability,
      .compute = compute};
}

}  // namespace

MeasureSet::MeasureSet() {
  using enum MeasureDefinition::Direction;
  measures_ = {
      {.name = "accuracy",
       .title = "Accuracy",
       .compute = compute_accuracy,
       .list_outcomes = std::bind_back(list_decisions, true)},
      {.name = "error",
       .title = "Error rate",
       .direction = kLowerIsBetter,
       .compute = compute_error_rate,
       .list_outcomes = std::bind_back(list_decisions, false)},
      make_rank_measure(2),
      make_rank_measure(5),
      make_rank_measure(10),
      {.name = "eer",
       .title = "Equal error rate",
       .direction = kLowerIsBetter,
       .uses_verification_counts = true,
       .check_applicability = check_verification,
       .compute = compute_with(&RocCurves::compute_equal_error_rate)},
      make_true_accept_measure(0.1),
      make_true_accept_measure(0.01),
      make_true_accept_measure(0.001),
      {.name = "dimensions",
       .title = "Dimensions",
       .unit = MeasureDefinition::Unit::kCount,
       .direction = kLowerIsBetter,
       .is_test_only = true,
       .check_applicability = check_dimensions,
       .compute = compute_with(&MeanDimensions::compute_mean)},
      make_open_set_measure(0.1),
      make_open_set_measure(0.01),
      {.name = "auc",
       .title = "AUC",
       .check_applicability = check_auc,
       .compute = compute_with(&RocCurves::compute_area)},
      make_clean_threshold_measure("fmr", "False match rate", false),
      make_clean_threshold_measure("fnmr", "False non-match rate", true),
      {.name = "embedding_cosine",
       .title = "Embedding cosine",
       .scope = MeasureDefinition::Scope::kPairs,
       .unit = MeasureDefinition::Unit::kNumber,
       .range = {-std::numeric_limits<double>::infinity(), 1},  // It is no proportion of trials.
       .is_test_only = true,
       .check_applicability = check_embedding_cosine,
       .compute = compute_embedding_cosine},
  };
}

std::vector<std::string> MeasureSet::list_names() const {
  return {std::from_range, measures_ | std::views::transform(&MeasureDefinition::name)};
}

std::size_t MeasureSet::find_index(const std::string& name) const {
  const auto measure = std::ranges::find(measures_, name, &MeasureDefinition::name);
  if (measure == measures_.end()) refuse("there is no measure '{}'.", name);
  return measure - measures_.begin();
}

MeasureDefinition::Result MeasureDefinition::evaluate(AccumulatorCache& accumulators) const {
  if (!applies_to(accumulators.repeat().has_pairs())) return {};
  Applicability applicability =
      check_applicability ? check_applicability(accumulators) : Applicability();
  try {
    return {applicability.is_applicable ? compute(accumulators) : Fraction(),
            std::move(applicability.notes)};
  } catch (const Declined& reason) {
    return {{}, {fmt::format("There is no value for {}: {}.", name, reason.what())}};
  }
}

void CumulativeMatch::add(const SplitResult& result) {
  for (const std::uint32_t rank : result.record.arrays.get(record_arrays::kRanks)) {
    if (rank >= counts_by_rank_.size()) counts_by_rank_.resize(rank + 1);
    ++counts_by_rank_[rank];
  }
  test_count_ += result.split->test.size();
}

Fraction CumulativeMatch::compute_rank_accuracy(std::uint32_t rank) const {
  std::size_t count = 0;
  for (std::size_t i = 1; i <= rank && i < counts_by_rank_.size(); ++i) count += counts_by_rank_[i];
  return make_fraction(count, test_count_);
}

}  // namespace facelab
