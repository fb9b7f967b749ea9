#include "report/analysis/results.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/text.h"
#include "report/analysis/pair_decisions.h"

namespace facelab {
namespace {

/// Sets the status, reason and sizes of `repeat` from its folds. `note` is SplitSet::note.
void pool_folds(Repeat& repeat, const DatasetInfo& dataset, const std::string& note) {
  constexpr std::size_t kMaxReasonCount = 3;
  std::vector<std::string> reasons;
  std::size_t train_size_sum = 0;
  for (auto& [split, record, is_correct, decisions] : repeat.folds) {
    if (record.status > repeat.status) reasons.clear();
    repeat.status = std::max(repeat.status, record.status);
    if (record.status == repeat.status && !record.reason.empty() &&
        reasons.size() < kMaxReasonCount && !std::ranges::contains(reasons, record.reason)) {
      reasons.push_back(record.reason);
    }
    train_size_sum += split->count_training_samples(dataset.labels.size());
    repeat.test_size += split->test.size();
    repeat.duplicate_count += split->duplicate_count;
    repeat.unscored_duplicates += split->unscored_duplicates.size();
    repeat.unenrolled_count += split->unenrolled_count;
    const auto predicted = record.arrays.get(record_arrays::kPredictedClasses);
    for (std::size_t i = 0; i < predicted.size(); ++i) {
      is_correct.push_back(predicted[i] == dataset.labels[split->test[i]]);
    }
  }
  if (repeat.folds.empty()) {
    repeat.status = Status::kSkipped;
  } else {
    repeat.train_size = (train_size_sum + repeat.folds.size() / 2) / repeat.folds.size();
  }
  if (repeat.folds.empty() && repeat.duplicate_count > 0) {
    reasons.emplace_back(kAllDuplicatesMessage);
  } else if (!note.empty() && (repeat.is_ok() || repeat.folds.empty())) {
    reasons.push_back(note);
  }
  repeat.reason = join(reasons, "; ");
}

}  // namespace

std::string format_csv_number(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value);
}

Manifest find_manifest(const Store& store, const std::string& run_id) {
  store.begin_transaction();
  std::optional<Manifest> selected = store.find_latest_manifest();
  if (!selected) refuse("the store holds no run yet. Run the experiment first.");
  if (run_id.empty()) return std::move(*selected);
  selected.reset();
  store.for_each_manifest([&](Manifest manifest) {
    if (!selected && manifest.compute_run_id() == run_id) selected = std::move(manifest);
  });
  if (!selected) refuse("the store holds no run '{}'. --list lists the stored runs.", run_id);
  return std::move(*selected);
}

Results::Results(const Store& store, Manifest manifest, MeasureSet measures)
    : store_(store), manifest_(std::move(manifest)), measures_(std::move(measures)) {
  store.begin_transaction();
  for (const SplitSet& split_set : manifest_.split_sets)
    is_resampled_.push_back(split_set.is_resampled());
}

std::vector<TestCondition> Results::list_conditions() const {
  std::vector<TestCondition> conditions;
  for (std::uint32_t split_set = 0; split_set < manifest_.split_sets.size(); ++split_set) {
    for (std::uint32_t noise = 0; noise < manifest_.noises.size(); ++noise) {
      conditions.push_back({split_set, noise});
    }
  }
  return conditions;
}

void Results::for_each_cell(
    const std::function<void(Cell, const std::vector<Repeat>&)>& visit) const {
  // Cells are decoded in parallel, in batches of a few megabytes.
  constexpr std::size_t kMaxBatchProbeCount = 50'000;
  constexpr std::size_t kMaxBatchCellCount = 64;
  std::vector<Cell> cells;
  std::size_t probe_count = 0;
  const auto visit_batch = [&] {
    const std::vector<std::vector<Repeat>> decoded = load_batch(cells);
    for (std::size_t i = 0; i < cells.size(); ++i) visit(cells[i], decoded[i]);
    cells.clear();
    probe_count = 0;
  };
  for (const auto [split_set, noise] : list_conditions()) {
    const std::size_t probe_weight =
        std::ranges::any_of(manifest_.measures, &MeasureInfo::needs_scores)
            ? get_dataset(split_set).classes.size()
            : 1;
    for (std::uint32_t pipeline = 0; pipeline < manifest_.pipelines.size(); ++pipeline) {
      cells.push_back({split_set, noise, pipeline});
      for (const Split& split : manifest_.split_sets[split_set].splits)
        probe_count += probe_weight * (split.test.size() + split.unenrolled.size());
      if (probe_count >= kMaxBatchProbeCount || cells.size() == kMaxBatchCellCount) visit_batch();
    }
  }
  visit_batch();
}

std::size_t Results::get_cell_index(Cell cell) const {
  return (cell.split_set * manifest_.noises.size() + cell.noise) * manifest_.pipelines.size() +
         cell.pipeline;
}

std::vector<Repeat> Results::load_repeats(Cell cell) const {
  return std::move(load_batch({cell})[0]);
}

std::vector<std::vector<Repeat>> Results::load_batch(const std::vector<Cell>& cells) const {
  std::vector<ResultId> ids;
  for (const Cell& cell : cells) {
    for (std::uint32_t i = 0; i < manifest_.split_sets[cell.split_set].splits.size(); ++i)
      ids.push_back({cell.split_set, i, cell.noise, cell.pipeline});
  }
  std::vector<Record> records(ids.size());
  parallel_for_chunked(ids.size(), [&](std::size_t i) { records[i] = load_record(ids[i]); });

  std::vector<std::vector<Repeat>> repeats_by_cell;
  auto next_record = records.begin();
  for (const Cell& cell : cells) {
    const SplitSet& split_set = manifest_.split_sets[cell.split_set];
    std::vector<Repeat>& repeats = repeats_by_cell.emplace_back(split_set.repeat_count);
    for (const Split& split : split_set.splits)
      repeats[split.repeat].folds.push_back({&split, std::move(*next_record++)});
    for (const Split& split : split_set.unscored_splits) {
      repeats[split.repeat].duplicate_count += split.duplicate_count;
      repeats[split.repeat].unscored_duplicates += split.unscored_duplicates.size();
    }
    const bool is_fitted = manifest_.pipelines[cell.pipeline].is_fitted_for_pairs;
    for (Repeat& repeat : repeats) {
      pool_folds(repeat, get_dataset(cell.split_set), split_set.note);
      if (split_set.has_pairs() && !is_fitted) repeat.train_size = 0;
      if (split_set.has_pairs() && repeat.is_ok())
        decide_pairs(split_set, is_fitted, manifest_.report.target_fmr, repeat);
      for (const SplitResult& fold : repeat.folds)
        repeat.correct_count += std::ranges::count(fold.is_correct, true);
    }
  }
  return repeats_by_cell;
}

Record Results::load_record(const ResultId& id) const {
  std::optional<Record> record = store_.find_record(manifest_.compute_record_key(id));
  if (!record)
    refuse(
        "the run is not finished. Run the experiment again to complete it, or choose an earlier "
        "run with --list and --run.");
  if (std::ranges::none_of(manifest_.measures, &MeasureInfo::needs_scores))
    return std::move(*record);
  for (const Array& array :
       load_artifacts({id.split_set, id.noise, id.pipeline}, id.split).exports) {
    if (array.name == kScoresExport) record->arrays.set(record_arrays::kClassScores, array.values);
  }
  return std::move(*record);
}

std::vector<double> Results::load_permuted_accuracies(Cell cell) const {
  const SplitSet& split_set = manifest_.split_sets[cell.split_set];
  std::vector<double> correct_counts(split_set.permuted_splits.size());
  parallel_for_chunked(correct_counts.size(), [&](std::size_t k) {
    const Split& split = split_set.permuted_splits[k];
    const Record record =
        load_record({cell.split_set, static_cast<std::uint32_t>(split_set.splits.size() + k),
                     cell.noise, cell.pipeline});
    const auto predicted = record.arrays.get(record_arrays::kPredictedClasses);
    if (record.status != Status::kOk) correct_counts[k] = NAN;
    for (std::size_t i = 0; i < predicted.size(); ++i)
      correct_counts[k] +=
          predicted[i] == split_set.permuted_labels[split.permutation - 1][split.test[i]] ? 1 : 0;
  });
  std::vector by_repeat(split_set.permuted_labels.size(),
                        std::vector(split_set.repeat_count, Fraction{0, 0}));
  for (const auto& [split, count] : std::views::zip(split_set.permuted_splits, correct_counts)) {
    Fraction& fraction = by_repeat[split.permutation - 1][split.repeat];
    fraction = {fraction.numerator + count,
                fraction.denominator + static_cast<double>(split.test.size())};
  }
  std::vector<double> accuracies;
  for (const std::vector<Fraction>& fractions : by_repeat) {
    double& mean = accuracies.emplace_back();
    for (const Fraction& fraction : fractions) mean += fraction.value() / split_set.repeat_count;
  }
  return accuracies;
}

Artifacts Results::load_artifacts(Cell cell, std::uint32_t split) const {
  if (split >= manifest_.split_sets[cell.split_set].splits.size()) return {};
  return store_
      .find_artifacts(
          store_.find_artifacts_key(manifest_, {cell.split_set, split, cell.noise, cell.pipeline}))
      .value_or(Artifacts());
}

CsvRow Results::make_header(const CsvRow& extra_columns) {
  CsvRow names = {
      "dataset", "dataset_settings", "protocol",       "protocol_settings",  "train_per_class",
      "noise",   "noise_level",      "noise_settings", "preprocess",         "preprocess_settings",
      "method",  "method_settings",  "classifier",     "classifier_settings"};
  names.append_range(extra_columns);
  return names;
}

CsvRow Results::make_row(Cell cell, const CsvRow& extra_columns) const {
  const Label& dataset = get_dataset(cell.split_set).label;
  const SplitSet& split_set = manifest_.split_sets[cell.split_set];
  const NoiseInfo& noise = manifest_.noises[cell.noise];
  const PipelineInfo& pipeline = manifest_.pipelines[cell.pipeline];
  CsvRow row = {dataset.name,
                dataset.settings,
                split_set.protocol.name,
                split_set.protocol.settings,
                split_set.train_per_class,
                noise.label.name,
                noise.level,
                noise.label.settings,
                pipeline.preprocess.name,
                pipeline.preprocess.settings,
                pipeline.method.name,
                pipeline.method.settings,
                pipeline.classifier.name,
                pipeline.classifier.settings};
  row.append_range(extra_columns);
  return row;
}

}  // namespace facelab
