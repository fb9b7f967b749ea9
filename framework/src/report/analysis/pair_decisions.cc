#include "report/analysis/pair_decisions.h"

#include <ranges>

namespace facelab {
namespace {

/// Adds the scores of `result` that may select a threshold: under its noise, or without if
/// `is_clean`.
void add_scores(const SplitSet& split_set, const SplitResult& result, bool is_fitted, bool is_clean,
                const SampleFilter& is_kept, ThresholdSelector& selector) {
  using namespace record_arrays;
  const Split& split = *result.split;
  const NamedArrays& arrays = result.record.arrays;
  is_clean &= !arrays.get(kCleanPairScores).empty();
  if (!is_fitted) {
    selector.add(arrays.get(is_clean ? kCleanPairScores : kPairScores),
                 split_set.get_pairs(split.repeat, split.fold), split.fold, is_kept);
  }
  auto scores = arrays.get(is_clean ? kCleanValidationScores : kValidationScores);
  for (const std::uint32_t fold : split_set.list_validation_folds(split, is_fitted)) {
    const PairList& pairs = split_set.get_pairs(split.repeat, fold);
    if (scores.empty()) break;
    selector.add(scores.first(pairs.size()), pairs, fold, is_kept);
    scores = scores.subspan(pairs.size());
  }
}

/// Returns the threshold of each Split::fold: for `target_fmr` or, if that is 0, the most accurate.
std::map<std::uint32_t, double> select_thresholds(const SplitSet& split_set, const Repeat& repeat,
                                                  bool is_fitted, bool is_clean, double target_fmr,
                                                  const SampleFilter& is_kept = {}) {
  std::map<std::uint32_t, double> thresholds;
  for (const auto results :
       repeat.folds | std::views::chunk(is_fitted ? 1 : std::ssize(repeat.folds))) {
    ThresholdSelector selector;
    for (const SplitResult& result : results)
      add_scores(split_set, result, is_fitted, is_clean, is_kept, selector);
    for (const SplitResult& result : results) {
      const std::uint32_t fold = result.split->fold;
      thresholds[fold] = target_fmr > 0 ? selector.limit_false_matches(target_fmr, fold)
                                        : selector.maximize_accuracy(fold).threshold;
    }
  }
  return thresholds;
}

}  // namespace

void decide_pairs(const SplitSet& split_set, bool is_fitted, double target_fmr, Repeat& repeat) {
  const auto thresholds = select_thresholds(split_set, repeat, is_fitted, false, 0);
  const auto clean_thresholds = select_thresholds(split_set, repeat, is_fitted, true, target_fmr);
  for (SplitResult& result : repeat.folds) {
    const std::uint32_t fold = result.split->fold;
    const PairDecisions& decisions =
        result.decisions = {.pairs = &split_set.get_pairs(result.split->repeat, fold),
                            .has_own_model = is_fitted,
                            .threshold = thresholds.at(fold),
                            .clean_threshold = clean_thresholds.at(fold),
                            .target_fmr = target_fmr};
    const auto scores = result.record.arrays.get(record_arrays::kPairScores);
    for (std::size_t i = 0; i < scores.size(); ++i)
      result.is_correct.push_back((scores[i] >= decisions.threshold) ==
                                  (decisions.pairs->is_genuine[i] != 0));
  }
}

std::map<std::uint32_t, double> reselect_clean_thresholds(const SplitSet& split_set,
                                                          const Repeat& repeat,
                                                          const SampleFilter& is_kept) {
  const PairDecisions& decisions = repeat.folds.at(0).decisions;
  return select_thresholds(split_set, repeat, decisions.has_own_model, true, decisions.target_fmr,
                           is_kept);
}

}  // namespace facelab
