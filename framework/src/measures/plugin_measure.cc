#include "measures/plugin_measure.h"

#include <cmath>

#include "facelab/error.h"
#include "measures/roc.h"

namespace facelab {
namespace {

/// The classes of a repeat's test samples, and any stored scores, with the folds concatenated.
class PooledPredictions : public Accumulator {
 public:
  using Accumulator::Accumulator;

  void add(const SplitResult& result) override { folds_.push_back(&result); }

  void finalize() override {
    const Index class_count = input.class_count = dataset().classes.size();
    input.positive_class = find_positive_class(folds_, dataset());
    Index probe_count = 0;
    for (const SplitResult* fold : folds_) probe_count += fold->split->test.size();
    input.true_classes.set_size(probe_count);
    input.predicted_classes.set_size(probe_count);
    Index next = 0;
    for (const SplitResult* fold : folds_) {
      const auto predicted = fold->record.arrays.get(record_arrays::kPredictedClasses);
      const auto scores = fold->record.arrays.get(record_arrays::kClassScores);
      if (!scores.empty()) {
        input.scores.set_size(class_count, probe_count);
        std::copy_n(scores.data(), class_count * predicted.size(), input.scores.colptr(next));
        ++scored_fold_count_;
      }
      for (std::size_t i = 0; i < predicted.size(); ++i, ++next) {
        input.true_classes[next] = dataset().labels[fold->split->test[i]];
        input.predicted_classes[next] = predicted[i];
      }
    }
  }

  bool has_scores() const { return scored_fold_count_ == folds_.size(); }

  Measure::Input input;

 private:
  std::vector<const SplitResult*> folds_;
  std::size_t scored_fold_count_ = 0;
};

double call_measure(const MeasurePlugin& plugin, AccumulatorCache& accumulators) {
  const auto& pooled = accumulators.get<PooledPredictions>();
  const Measure::Input& input = pooled.input;
  if (plugin.info.needs_scores && !pooled.has_scores())
    decline("the stored results lack the scores; run the experiment again");
  try {
    const double value = plugin.info.needs_scores || input.scores.empty()
                             ? plugin.compute(input)
                             : plugin.compute({.true_classes = input.true_classes,
                                               .predicted_classes = input.predicted_classes,
                                               .class_count = input.class_count,
                                               .positive_class = input.positive_class});
    if (!std::isfinite(value)) decline("it is {}", std::isnan(value) ? "undefined" : "infinite");
    constexpr double kRoundingTolerance = 1e-9;
    const double clamped = std::clamp(value, plugin.info.minimum, plugin.info.maximum);
    if (std::abs(value - clamped) > kRoundingTolerance) {
      fail("returned {}, outside its declared range [{}, {}]", value, plugin.info.minimum,
           plugin.info.maximum);
    }
    return clamped;
  } catch (const Declined&) {
    throw;
  } catch (const std::exception& error) {
    if (accumulators.repeat().extent == Repeat::Extent::kWhole)
      plugin.report_failure(fmt::format("the measure '{}': {}", plugin.info.name, error.what()));
    decline("its plugin failed");
  }
}

}  // namespace

MeasureDefinition define_measure(const MeasurePlugin& plugin) {
  const MeasureInfo& info = plugin.info;
  const auto name_positive_class = [](AccumulatorCache& accumulators) -> Applicability {
    const auto& pooled = accumulators.get<PooledPredictions>();
    if (!pooled.input.positive_class) return {};
    return {true, {describe_positive_class(pooled.dataset(), *pooled.input.positive_class)}};
  };
  MeasureDefinition measure{
      .name = info.name,
      .title = info.title,
      .scope = MeasureDefinition::Scope::kIdentification,
      .unit = info.minimum == 0 && info.maximum == 1 ? MeasureDefinition::Unit::kFraction
                                                     : MeasureDefinition::Unit::kNumber,
      .direction = info.higher_is_better ? MeasureDefinition::Direction::kHigherIsBetter
                                         : MeasureDefinition::Direction::kLowerIsBetter,
      .range = {info.minimum, info.maximum},
      .needs_scores = info.needs_scores,
      .needs_every_class = info.needs_every_class,
      .compute = [plugin](AccumulatorCache& accumulators) {
        return Fraction{call_measure(plugin, accumulators)};
      }};
  if (info.uses_positive_class) measure.check_applicability = name_positive_class;
  return measure;
}

}  // namespace facelab
