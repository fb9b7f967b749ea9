#pragma once

#include <map>

#include "common/pair_thresholds.h"
#include "report/analysis/results.h"

namespace facelab {

/// Sets SplitResult::decisions and is_correct for each fold of `repeat`, whose records are ok.
///
/// If `is_fitted`, each fold has its own model, and its thresholds come from its validation fold.
/// Otherwise one model has scored all folds, and they come from all the other folds that were
/// scored.
void decide_pairs(const SplitSet& split_set, bool is_fitted, double target_fmr, Repeat& repeat);

/// Returns PairDecisions::clean_threshold for each Split::fold of `repeat`, which decide_pairs()
/// has decided, if only the pairs whose probe `is_kept` select it.
std::map<std::uint32_t, double> reselect_clean_thresholds(const SplitSet& split_set,
                                                          const Repeat& repeat,
                                                          const SampleFilter& is_kept);

}  // namespace facelab
