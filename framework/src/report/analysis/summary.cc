#include "report/analysis/summary.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace facelab {
namespace {

/// Returns each timing summed over the splits, and averaged over the repeats that are ok.
Timings average_timings(const std::vector<Repeat>& repeats) {
  Timings means;
  for (const auto field : {&Timings::train_seconds, &Timings::test_seconds,
                           &Timings::shared_seconds, &Timings::shared_test_seconds}) {
    std::vector<double> sums;
    for (const Repeat& repeat : repeats) {
      if (!repeat.is_ok()) continue;
      double& sum = sums.emplace_back();
      for (const SplitResult& fold : repeat.folds) sum += fold.record.timings.*field;
    }
    means.*field = compute_estimate(sums).mean;
  }
  return means;
}

void add_permutation_test(const std::vector<double>& accuracies, Summary& summary) {
  constexpr double kTieTolerance = 1e-12;
  if (accuracies.empty()) return;
  const double observed = summary.estimates[kAccuracyIndex].mean;
  const auto count = std::ranges::count_if(
      accuracies, [&](double accuracy) { return !(accuracy < observed - kTieTolerance); });
  summary.permutation_p_value =
      static_cast<double>(1 + count) / static_cast<double>(1 + accuracies.size());
  summary.permuted_accuracy = compute_estimate(accuracies).mean;
  if (const auto missing_count =
          std::ranges::count_if(accuracies, [](double accuracy) { return std::isnan(accuracy); });
      missing_count > 0) {
    summary.notes.emplace(
        kAccuracyIndex,
        fmt::format("Of {} permutations, {} gave no result, and count as at least as accurate.",
                    accuracies.size(), missing_count));
  }
}

}  // namespace

Summary summarize_cell(const Results& results, Cell cell, const std::vector<Repeat>& repeats,
                       bool includes_all_measures) {
  Summary summary;
  const Repeat& worst_repeat = *std::ranges::max_element(repeats, {}, &Repeat::status);
  summary.status = worst_repeat.status;
  summary.reason = worst_repeat.reason;
  summary.ok_repeat_count = std::ranges::count_if(repeats, &Repeat::is_ok);

  const MeasureSet& measures = results.measures();
  const MeasureDefinition& dimensions_measure = measures[measures.find_index("dimensions")];
  std::vector<std::vector<Fraction>> values_by_measure(includes_all_measures ? measures.size()
                                                                             : kAccuracyIndex + 1);
  std::vector<double> dimensions;
  std::vector<double> standard_errors;
  for (const Repeat& repeat : repeats) {
    if (!repeat.is_ok()) continue;
    AccumulatorCache accumulators(repeat, results.get_dataset(cell.split_set));
    standard_errors.push_back(repeat.compute_standard_error());
    dimensions.push_back(dimensions_measure.evaluate(accumulators).value.value());
    for (std::size_t i = 0; i < values_by_measure.size(); ++i) {
      auto [value, notes] = measures[i].evaluate(accumulators);
      values_by_measure[i].push_back(value);
      for (std::string& note : notes) summary.notes.emplace(i, std::move(note));
    }
  }
  for (const std::vector<Fraction>& values : values_by_measure) {
    // A mean over only the repeats that have a value would be mistaken for a mean over all.
    const bool is_complete = std::ranges::none_of(values, &Fraction::is_nan);
    Estimate& result =
        summary.estimates.emplace_back(is_complete ? compute_estimate(values) : Estimate());
    if (result.standard_deviation == 0 && !results.is_resampled(cell.split_set))
      result.standard_deviation = NAN;
  }
  summary.standard_error = compute_estimate(standard_errors).mean;
  summary.mean_dimensions = compute_estimate(dimensions).mean;
  if (includes_all_measures && summary.status == Status::kOk)
    add_permutation_test(results.load_permuted_accuracies(cell), summary);
  summary.timings = average_timings(repeats);
  summary.choices = count_choices(results.manifest().pipelines[cell.pipeline], repeats);
  return summary;
}

std::string get_status_name(Status status) {
  return status == Status::kOk ? "ok" : status == Status::kSkipped ? "skipped" : "failed";
}

void append_notes(const Summary& summary, std::size_t measure, std::vector<std::string>& notes) {
  for (const auto& [index, note] : summary.notes) {
    if (index == measure && !std::ranges::contains(notes, note)) notes.push_back(note);
  }
}

std::string format_decimals(double value, int decimal_count) {
  if (std::isnan(value)) return "";
  const double scale = std::pow(10, decimal_count);
  return fmt::format("{:.{}f}", std::floor(scale * value + 0.5 + 1e-9) / scale, decimal_count);
}

}  // namespace facelab
