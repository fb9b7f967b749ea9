#pragma once

#include <functional>

#include "common/store/store.h"
#include "common/support/csv.h"
#include "measures/measures.h"

namespace facelab {

/// A dataset, a protocol and a noise: the condition under which pipelines are compared.
struct TestCondition {
  std::uint32_t split_set = 0;
  std::uint32_t noise = 0;
};

/// One pipeline under one test condition.
struct Cell {
  std::uint32_t split_set = 0;
  std::uint32_t noise = 0;
  std::uint32_t pipeline = 0;
};

/// Reads the results of one run from a store.
class Results {
 public:
  Results(const Store& store, Manifest manifest, MeasureSet measures = {});

  const Manifest& manifest() const { return manifest_; }
  const MeasureSet& measures() const { return measures_; }
  const DatasetInfo& get_dataset(std::uint32_t split_set) const {
    return manifest_.datasets[manifest_.split_sets[split_set].dataset];
  }

  bool is_resampled(std::uint32_t split_set) const { return is_resampled_[split_set]; }

  /// The order of conditions and cells is that of the CSV rows.
  std::vector<TestCondition> list_conditions() const;
  void for_each_cell(const std::function<void(Cell, const std::vector<Repeat>&)>& visit) const;
  std::size_t get_cell_index(Cell cell) const;

  /// Refuses if a record of `cell` is missing, as after an interrupted run.
  std::vector<Repeat> load_repeats(Cell cell) const;
  /// Returns the accuracy of `cell`, as a mean over the repeats, under each of its `permutations`;
  /// NaN where a split gave no result.
  std::vector<double> load_permuted_accuracies(Cell cell) const;

  /// Returns empty artifacts if none are stored for the split with index `split`.
  Artifacts load_artifacts(Cell cell, std::uint32_t split = 0) const;

  /// These return the key columns that identify a cell, followed by `extra_columns`.
  static CsvRow make_header(const CsvRow& extra_columns);
  CsvRow make_row(Cell cell, const CsvRow& extra_columns) const;

 private:
  /// With its score matrix, if a measure needs that. Thread-safe.
  Record load_record(const ResultId& id) const;

  /// Decodes the records of `cells` in parallel.
  std::vector<std::vector<Repeat>> load_batch(const std::vector<Cell>& cells) const;

  const Store& store_;
  Manifest manifest_;
  MeasureSet measures_;
  std::vector<bool> is_resampled_;
};

/// Returns the run with `run_id` or, if that is empty, the latest. Refuses if there is none.
Manifest find_manifest(const Store& store, const std::string& run_id = "");

/// Returns the shortest text that round-trips to `value`, or an empty string for NaN.
std::string format_csv_number(double value);

}  // namespace facelab
