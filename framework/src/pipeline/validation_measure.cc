#include "pipeline/validation_measure.h"

#include <algorithm>

#include "pipeline/evaluation/score_accumulator.h"

namespace facelab {

double compute_tuning_value(const MeasureDefinition& measure, const Repeat& repeat,
                            const DatasetInfo& dataset) {
  AccumulatorCache accumulators(repeat, dataset);
  const auto [value, notes] = measure.evaluate(accumulators);
  if (value.is_nan())
    decline("'tune_by: {}' has no value on them{}", measure.name,
            notes.empty() ? "" : " (" + notes.back() + ")");
  return measure.direction == MeasureDefinition::Direction::kLowerIsBetter ? -value.value()
                                                                           : value.value();
}

ValidationMeasure::ValidationMeasure(MeasureDefinition measure, const std::deque<InnerFold>& folds,
                                     const Origins& origins)
    : measure_(std::move(measure)), folds_(folds) {
  Index class_count = origins.class_count;
  for (const InnerFold& fold : folds) {
    Split& split = splits_.emplace_back();
    for (const Index label : fold.true_classes) {
      split.test.push_back(dataset_.labels.size());
      dataset_.labels.push_back(label);
    }
    // The folds may be of the classes of `learn_on`, which follow the dataset's.
    class_count =
        std::max(class_count, fold.fitter.initial_stage().enrolled()->samples().classes.max() + 1);
  }
  dataset_.classes.resize(class_count);
  dataset_.positive_class = origins.positive_class;
}

void ValidationMeasure::add_fold(const FittedPipeline& fitted, Scores scores,
                                 Repeat& repeat) const {
  const std::size_t fold = repeat.folds.size();
  SplitResult& result = repeat.folds.emplace_back(&splits_[fold], Record());
  result.record.fit = start_record(fitted).fit;
  ScoreAccumulator accumulator(measure_.needs_scores ? dataset_.classes.size() : 0);
  accumulator.add(fitted.classes, std::move(scores), folds_[fold].true_classes);
  accumulator.finish(result.record, fitted.scorer.gives_distances);
}

}  // namespace facelab
