#include "report/render/pair_files.h"

#include <fmt/format.h>

#include "common/support/slug.h"

namespace facelab {
namespace {

/// Calls `visit` for each fold of pairs that is ok, with its key columns, repeat and fold.
void for_each_pair_fold(
    const Results& results,
    const std::function<void(const CsvRow& keys, const DatasetInfo&, const SplitResult&)>& visit) {
  if (std::ranges::none_of(results.manifest().split_sets, &SplitSet::has_pairs)) return;
  results.for_each_cell([&](Cell cell, const std::vector<Repeat>& repeats) {
    for (const Repeat& repeat : repeats) {
      for (const SplitResult& fold : repeat.folds) {
        if (!fold.has_pairs()) continue;
        visit(results.make_row(cell, {std::to_string(fold.split->repeat + 1),
                                      std::to_string(fold.split->fold + 1)}),
              results.get_dataset(cell.split_set), fold);
      }
    }
  });
}

/// The columns first, second and label.
CsvRow format_pair(const PairList& pairs, std::size_t index, const DatasetInfo& dataset) {
  return {dataset.sample_names[pairs.references[index]], dataset.sample_names[pairs.probes[index]],
          std::to_string(pairs.is_genuine[index])};
}

}  // namespace

void write_fold_results(const Results& results, ReportDirectory& directory) {
  ReportDirectory::CsvWriter file(
      directory, "folds.csv",
      Results::make_header({"repeat", "fold", "n_pairs", "threshold", "accuracy", "clean_threshold",
                            "fmr", "fnmr", "chosen"}));
  for_each_pair_fold(results, [&](CsvRow row, const DatasetInfo& /*dataset*/,
                                  const SplitResult& fold) {
    row.push_back(std::to_string(fold.is_correct.size()));
    for (const double value :
         {fold.decisions.threshold, fold.compute_accuracy().value(), fold.decisions.clean_threshold,
          fold.compute_error_rate(false).value(), fold.compute_error_rate(true).value()})
      row.push_back(format_csv_number(value));
    row.push_back(fold.record.fit.chosen_settings);
    file.add(row);
  });
  file.finish();
}

void write_pair_scores(const Results& results, ReportDirectory& directory) {
  ReportDirectory::CsvWriter file(directory, "pair_scores.csv",
                                  Results::make_header({"repeat", "fold", "first", "second",
                                                        "label", "score", "threshold", "correct"}));
  for_each_pair_fold(
      results, [&](const CsvRow& keys, const DatasetInfo& dataset, const SplitResult& fold) {
        const auto scores = fold.record.arrays.get(record_arrays::kPairScores);
        for (std::size_t i = 0; i < scores.size(); ++i) {
          CsvRow row = keys;
          row.append_range(format_pair(*fold.decisions.pairs, i, dataset));
          row.insert(row.end(),
                     {format_csv_number(scores[i]), format_csv_number(fold.decisions.threshold),
                      fold.is_correct[i] ? "true" : "false"});
          file.add(row);
        }
      });
  file.finish();
}

void write_pair_lists(const Manifest& manifest, ReportDirectory& directory) {
  for (std::size_t index = 0; const SplitSet& split_set : manifest.split_sets) {
    ++index;
    const DatasetInfo& dataset = manifest.datasets[split_set.dataset];
    for (std::uint32_t repeat = 0; split_set.has_pairs() && repeat < split_set.repeat_count;
         ++repeat) {
      ReportDirectory::CsvWriter file(
          directory,
          fmt::format("pairs/{}-{}-repeat{}.csv", index, slugify(dataset.label.name), repeat + 1),
          {"first", "second", "label", "fold"});
      for (std::uint32_t fold = 0; fold < split_set.count_pair_folds(); ++fold) {
        const PairList& pairs = split_set.get_pairs(repeat, fold);
        for (std::size_t i = 0; i < pairs.size(); ++i) {
          CsvRow row = format_pair(pairs, i, dataset);
          row.push_back(std::to_string(fold + 1));
          file.add(row);
        }
      }
      file.finish();
    }
  }
}

}  // namespace facelab
