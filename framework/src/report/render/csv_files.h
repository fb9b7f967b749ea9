#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/comparisons.h"
#include "report/analysis/corruption_summary.h"
#include "report/analysis/ranks.h"
#include "report/analysis/robustness.h"
#include "report/analysis/worst_case.h"
#include "report/report_directory.h"

namespace facelab {

/// Writes the files that have rows for each cell: results.csv, summary.csv and timings.csv and, in
/// a full report, measures.csv, selected_features.csv, spectra.csv and dimension_tests.csv.
class CellFiles {
 public:
  CellFiles(const Results& results, ReportDirectory& directory, bool is_full);

  void add(Cell cell, const std::vector<Repeat>& repeats, const Summary& summary);
  void finish();

 private:
  void add_details(Cell cell, const std::vector<Repeat>& repeats, const Summary& summary);

  const Results& results_;
  bool is_full_;
  ReportDirectory::CsvWriter results_file_, summary_file_, timings_file_, measures_file_,
      selections_file_, spectra_file_, dimension_tests_file_;
};

/// Writes intervals.csv and comparisons.csv for accuracy, and measure_intervals.csv and
/// measure_comparisons.csv for the other measures.
class ComparisonFiles {
 public:
  ComparisonFiles(const Results& results, const KeyFormatter& key_formatter,
                  ReportDirectory& directory);

  void add(const std::vector<PairwiseComparison>& comparisons, const Summaries& summaries);
  void finish();

 private:
  const Results& results_;
  const KeyFormatter& key_formatter_;
  ReportDirectory::CsvWriter intervals_file_, comparisons_file_, measure_intervals_file_,
      measure_comparisons_file_;
};

/// These write robustness.csv, corruption_summary.csv, ranks.csv, accuracy_by.csv with
/// measures_by.csv, and worst_case.csv, each only if it has rows.
void write_robustness(const Study& study, ReportDirectory& directory);
void write_corruption_summary(const Study& study, ReportDirectory& directory);
void write_ranks(const Study& study, const std::vector<Ranking>& rankings,
                 ReportDirectory& directory);
void write_breakdowns(const Study& study, const std::vector<Breakdown>& breakdowns,
                      ReportDirectory& directory);
void write_worst_cases(const Study& study, const std::vector<WorstCase>& cases,
                       ReportDirectory& directory);

}  // namespace facelab
