#include "report/analysis/run_comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "common/support/console.h"
#include "facelab/text.h"
#include "report/analysis/comparisons.h"
#include "report/analysis/study.h"

namespace facelab {
namespace {

using CellPairs = std::vector<std::pair<std::optional<Cell>, std::optional<Cell>>>;

CellPairs join_cells(const Results& first, const Results& second) {
  const CsvRow header = Results::make_header({});
  CellPairs pairs;
  for (const Cell cell : list_cells(first.manifest())) pairs.emplace_back(cell, std::nullopt);
  std::vector<std::optional<Cell>> unmatched(std::from_range, list_cells(second.manifest()));
  // Each pass ignores more columns, by the suffixes of their names.
  const std::vector<std::vector<std::string>> passes = {
      {},
      {"preprocess_settings", "method_settings", "classifier_settings"},
      {"_settings"},
      {"_settings", "preprocess", "classifier"}};
  for (const std::vector<std::string>& ignored : passes) {
    const auto make_key = [&](const Results& results, Cell cell) {
      CsvRow row = results.make_row(cell, {});
      for (auto [field, name] : std::views::zip(row, header)) {
        if (std::ranges::any_of(ignored,
                                [&](const std::string& suffix) { return name.ends_with(suffix); }))
          field.clear();
      }
      return row;
    };
    std::map<CsvRow, std::array<std::vector<std::optional<Cell>*>, 2>> candidates;
    for (auto& [cell, match] : pairs) {
      if (cell && !match) candidates[make_key(first, *cell)][0].push_back(&match);
    }
    for (std::optional<Cell>& cell : unmatched) {
      if (cell) candidates[make_key(second, *cell)][1].push_back(&cell);
    }
    for (const auto& [key, sides] : candidates) {
      if (sides[0].size() == 1 && sides[1].size() == 1) std::swap(*sides[0][0], *sides[1][0]);
    }
  }
  for (const std::optional<Cell>& cell : unmatched) {
    if (cell) pairs.emplace_back(std::nullopt, cell);
  }
  return pairs;
}

/// Identifies the samples and their roles. Unlike Split::key, it omits the version of facelab
/// and the pixel values, so that runs on two sizes of the same images are paired.
Key hash_splits(const Results& results, std::uint32_t index) {
  const SplitSet& split_set = results.manifest().split_sets[index];
  const DatasetInfo& dataset = results.get_dataset(index);
  Key key = Key().with(dataset.labels, split_set.groups, join(dataset.sample_names, "\n"),
                       join(dataset.classes, "\n"), dataset.positive_class,
                       // A table's sample names may be row numbers, so its values must match too.
                       dataset.is_image && !dataset.is_synthetic ? "" : dataset.fingerprint);
  for (const Split& split : split_set.splits)
    key = key.with(split.repeat, split.train, split.gallery, split.test, split.unenrolled);
  for (const PairList& pairs : split_set.pair_folds) key = key.with(pairs.references, pairs.probes);
  return key;
}

std::vector<std::string> list_key_changes(const CsvRow& first, const CsvRow& second) {
  std::vector<std::string> changes;
  for (const auto& [name, earlier, later] :
       std::views::zip(Results::make_header({}), first, second)) {
    std::array words = {split(earlier, ' '), split(later, ' ')};
    std::erase_if(words[0],
                  [&](const std::string& word) { return std::erase(words[1], word) > 0; });
    if (earlier != later)
      changes.push_back(fmt::format("{}: {} -> {}", name,
                                    words[0].empty() ? "none" : join(words[0], " "),
                                    words[1].empty() ? "none" : join(words[1], " ")));
  }
  return changes;
}

/// One cell of one run, which may lack it.
struct RunCell {
  RunCell(const Results& run, std::optional<Cell> cell) : results(run) {
    if (!cell) return;
    repeats = run.load_repeats(*cell);
    summary = summarize_cell(run, *cell, repeats, true);
  }

  double get_mean(const std::string& measure) const {
    return repeats.empty() || summary.status != Status::kOk
               ? NAN
               : summary.estimates[results.measures().find_index(measure)].mean;
  }

  const Results& results;
  std::vector<Repeat> repeats;
  Summary summary;
};

Key get_measure_key(const Manifest& manifest, const std::string& name) {
  const auto found = std::ranges::find(manifest.measures, name, &MeasureInfo::name);
  return found != manifest.measures.end() ? found->key : Key();
}

void adjust_differences(const std::string& measure, std::vector<CellDifference>& differences) {
  auto tested = differences | std::views::filter([&](const CellDifference& difference) {
                  return difference.measure == measure && !std::isnan(difference.test.p_value);
                });
  std::vector<double> p_values;
  for (const CellDifference& difference : tested) p_values.push_back(difference.test.p_value);
  for (auto [difference, p_value] :
       std::views::zip(tested, adjust_p_values_holm(p_values, p_values.size())))
    difference.p_holm = p_value;
}

}  // namespace

std::vector<CellDifference> compare_runs(const Results& first, const Results& second) {
  std::vector<std::string> measures;
  for (const std::size_t index : list_tested_measures(second)) {
    const std::string& name = second.measures()[index].name;
    if (index != kAccuracyIndex && !std::ranges::contains(first.manifest().report.measures, name))
      continue;
    if (get_measure_key(first.manifest(), name) == get_measure_key(second.manifest(), name)) {
      measures.push_back(name);
    } else {
      warn(fmt::format(
          "the measure '{}' is not compared, because its code differs between the runs", name));
    }
  }
  const auto hash_split_sets = [](const Results& results) {
    std::vector<Key> keys;
    for (std::uint32_t i = 0; i < results.manifest().split_sets.size(); ++i)
      keys.push_back(hash_splits(results, i));
    return keys;
  };
  const std::array split_keys = {hash_split_sets(first), hash_split_sets(second)};

  std::vector<CellDifference> differences;
  for (const auto& [first_cell, second_cell] : join_cells(first, second)) {
    const RunCell earlier(first, first_cell);
    const RunCell later(second, second_cell);
    std::vector<std::string> notes = {first_cell ? "only in the first run"
                                                 : "only in the second run"};
    std::optional<std::uint32_t> paired_split_set;
    if (first_cell && second_cell) {
      notes = list_key_changes(first.make_row(*first_cell, {}), second.make_row(*second_cell, {}));
      if (earlier.summary.status != Status::kOk || later.summary.status != Status::kOk) {
        notes.push_back(fmt::format("status: {} -> {}", get_status_name(earlier.summary.status),
                                    get_status_name(later.summary.status)));
      } else if (split_keys[0][first_cell->split_set] != split_keys[1][second_cell->split_set]) {
        notes.emplace_back("no test, since the samples or the splits differ");
      } else {
        paired_split_set = second_cell->split_set;
      }
    }
    for (const std::string& measure : measures) {
      CellDifference& difference = differences.emplace_back(
          first_cell, second_cell, measure, earlier.get_mean(measure), later.get_mean(measure));
      difference.note = join(notes, "; ");
      if (!paired_split_set || std::isnan(difference.second_mean - difference.first_mean)) continue;
      std::tie(difference.test, difference.test_name) =
          test_repeats(second, *paired_split_set, second.measures().find_index(measure),
                       later.repeats, earlier.repeats);
    }
  }
  for (const std::string& measure : measures) adjust_differences(measure, differences);
  return differences;
}

}  // namespace facelab
