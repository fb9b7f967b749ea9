#pragma once

#include <deque>

#include "measures/measures.h"
#include "pipeline/inner_folds.h"

namespace facelab {

/// Returns the value of `measure`, negated if lower is better. Declines if it has none.
double compute_tuning_value(const MeasureDefinition& measure, const Repeat& repeat,
                            const DatasetInfo& dataset);

/// The measure of `tune_by` on inner folds, which it treats as the report treats the folds of a
/// repeat.
class ValidationMeasure {
 public:
  ValidationMeasure(MeasureDefinition measure, const std::deque<InnerFold>& folds,
                    const Origins& origins);

  /// Appends one candidate's result on the next fold to `repeat`.
  void add_fold(const FittedPipeline& fitted, Scores scores, Repeat& repeat) const;

  /// As compute_tuning_value(), for a `repeat` that has every fold.
  double evaluate(const Repeat& repeat) const {
    return compute_tuning_value(measure_, repeat, dataset_);
  }

 private:
  MeasureDefinition measure_;
  const std::deque<InnerFold>& folds_;
  DatasetInfo dataset_;  // Its samples are the probes of all folds.
  std::vector<Split> splits_;
};

}  // namespace facelab
