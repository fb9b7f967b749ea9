#include "report/render/csv_files.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "facelab/text.h"
#include "report/analysis/sample_counts.h"
#include "report/analysis/selections.h"

namespace facelab {
namespace {

using std::to_string;

/// Returns the key columns, `names`, and the columns for the counts of excluded samples.
CsvRow make_measure_header(CsvRow names) {
  names.insert(names.end(), {"n_test_unscored", "n_no_face"});
  return Results::make_header(names);
}

/// Completes a row for make_measure_header().
CsvRow append_counts(CsvRow row, const SampleCounts& counts) {
  row.insert(row.end(), {to_string(counts.unscored_duplicates), to_string(counts.no_face)});
  return row;
}

CsvRow format_repeat_fields(const Repeat& repeat, std::size_t index) {
  std::vector<std::string> chosen_settings;
  std::uint32_t dimensions = repeat.folds.empty() ? 0 : repeat.folds[0].record.fit.dimensions;
  for (const auto& [split, record, is_correct, decisions] : repeat.folds) {
    chosen_settings.push_back(record.fit.chosen_settings);
    if (record.fit.dimensions != dimensions) dimensions = 0;
  }
  if (std::ranges::adjacent_find(chosen_settings, std::not_equal_to()) == chosen_settings.end())
    chosen_settings.resize(1);
  const auto format_count = [&](std::size_t count) {
    return repeat.folds.empty() ? "" : to_string(count);
  };
  const bool is_ok = repeat.is_ok();
  return {to_string(index + 1),
          get_status_name(repeat.status),
          repeat.reason,
          format_count(repeat.train_size),
          format_count(repeat.test_size),
          is_ok ? to_string(repeat.correct_count) : "",
          is_ok ? format_csv_number(repeat.compute_accuracy().value()) : "",
          is_ok && dimensions > 0 ? to_string(dimensions) : "",
          is_ok ? join(chosen_settings, " | ") : "",
          repeat.duplicate_count > 0 ? to_string(repeat.duplicate_count) : format_count(0),
          format_count(repeat.unenrolled_count)};
}

std::string format_seconds_field(double seconds) {
  return std::isnan(seconds) ? "" : fmt::format("{:.6f}", seconds);
}

std::string format_choices_field(const Summary& summary) {
  std::vector<std::string> parts;
  for (const ParameterChoices& parameter : summary.choices) {
    for (const auto& [setting, count] : parameter.counts)
      parts.push_back(fmt::format("{} ({})", setting, count));
  }
  return join(parts, " | ");
}

void write_spectrum_rows(const CsvRow& keys, const Record& record,
                         ReportDirectory::CsvWriter& file) {
  const auto eigenvalues = record.arrays.get(record_arrays::kSpectrum);
  if (eigenvalues.empty()) return;
  const arma::vec cumulative_sums = arma::cumsum(arma::vec(eigenvalues.data(), eigenvalues.size()));
  const double total = std::ranges::fold_left(record.arrays.get(record_arrays::kSpectrumRemainder),
                                              cumulative_sums.back(), std::plus());
  CsvRow row = keys;
  for (std::size_t i = 0; i < eigenvalues.size(); ++i) {
    row.resize(keys.size());
    row.insert(row.end(), {to_string(i + 1), format_csv_number(eigenvalues[i]),
                           format_csv_number(cumulative_sums[i] / total)});
    file.add(row);
  }
}

void write_dimension_test_rows(const CsvRow& keys, const Record& record,
                               ReportDirectory::CsvWriter& file) {
  for (const Hypothesis& test : record.fit.dimension_tests) {
    CsvRow row = keys;
    row.insert(row.end(),
               {test.test, to_string(test.m), format_csv_number(test.eigenvalue),
                format_csv_number(test.statistic),
                test.degrees_of_freedom > 0 ? format_csv_number(test.degrees_of_freedom) : "",
                format_csv_number(test.p_value)});
    file.add(row);
  }
}

CsvRow list_measure_columns(const MeasureSet& measures) {
  CsvRow columns;
  for (const MeasureDefinition& measure : measures) {
    columns.insert(columns.end(), {measure.name + "_mean", measure.name + "_sd"});
  }
  columns.insert(columns.end(), {"permutation_p_value", "permutation_accuracy", "note"});
  return columns;
}

}  // namespace

CellFiles::CellFiles(const Results& results, ReportDirectory& directory, bool is_full)
    : results_(results),
      is_full_(is_full),
      results_file_(directory, "results.csv",
                    make_measure_header({"repeat", "status", "reason", "n_train", "n_test",
                                         "correct", "accuracy", "dimensions", "chosen",
                                         "n_test_copied", "n_test_unenrolled"})),
      summary_file_(directory, "summary.csv",
                    make_measure_header({"repeats", "repeats_ok", "accuracy_mean", "accuracy_sd",
                                         "dimensions_mean", "chosen", "accuracy_se"})),
      timings_file_(
          directory, "timings.csv",
          Results::make_header({"train_seconds", "test_seconds", "shared_seconds",
                                "total_train_seconds", "total_test_seconds", "total_seconds"})),
      measures_file_(directory, "measures.csv",
                     make_measure_header(list_measure_columns(results.measures()))),
      selections_file_(directory, "selected_features.csv",
                       Results::make_header({"feature", "times_kept", "splits"})),
      spectra_file_(
          directory, "spectra.csv",
          Results::make_header({"repeat", "fold", "index", "eigenvalue", "cumulative_share"})),
      dimension_tests_file_(directory, "dimension_tests.csv",
                            Results::make_header({"repeat", "fold", "test", "m", "eigenvalue",
                                                  "statistic", "df", "p_value"})) {}

void CellFiles::add(Cell cell, const std::vector<Repeat>& repeats, const Summary& summary) {
  const SampleCounts counts = count_samples(results_.manifest(), {&cell, 1});
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    results_file_.add(append_counts(
        results_.make_row(cell, format_repeat_fields(repeats[i], i)),
        {.unscored_duplicates = repeats[i].unscored_duplicates, .no_face = counts.no_face}));
  }
  summary_file_.add(append_counts(
      results_.make_row(cell,
                        {to_string(repeats.size()), to_string(summary.ok_repeat_count),
                         format_csv_number(summary.estimates[kAccuracyIndex].mean),
                         format_csv_number(summary.estimates[kAccuracyIndex].standard_deviation),
                         format_csv_number(summary.mean_dimensions), format_choices_field(summary),
                         format_csv_number(summary.standard_error)}),
      counts));
  timings_file_.add(results_.make_row(
      cell, {format_seconds_field(summary.timings.train_seconds),
             format_seconds_field(summary.timings.test_seconds),
             format_seconds_field(summary.timings.shared_seconds),
             format_seconds_field(summary.total_train_seconds()),
             format_seconds_field(summary.total_test_seconds()),
             format_seconds_field(summary.total_train_seconds() + summary.total_test_seconds())}));
  if (is_full_) add_details(cell, repeats, summary);
}

void CellFiles::add_details(Cell cell, const std::vector<Repeat>& repeats, const Summary& summary) {
  CsvRow fields;
  for (const Estimate& estimate : summary.estimates) {
    fields.insert(fields.end(), {format_csv_number(estimate.mean),
                                 format_csv_number(estimate.standard_deviation)});
  }
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < summary.estimates.size(); ++i) append_notes(summary, i, notes);
  fields.insert(fields.end(), {format_csv_number(summary.permutation_p_value),
                               format_csv_number(summary.permuted_accuracy), join(notes, " ")});
  measures_file_.add(append_counts(results_.make_row(cell, fields),
                                   count_samples(results_.manifest(), {&cell, 1})));
  const SelectionCounts selections =
      count_selections(results_.get_dataset(cell.split_set), repeats);
  for (const auto& [feature, count] : selections.counts) {
    selections_file_.add(
        results_.make_row(cell, {feature, to_string(count), to_string(selections.split_count)}));
  }
  for (const Repeat& repeat : repeats) {
    for (const auto& [split, record, is_correct, decisions] : repeat.folds) {
      const CsvRow keys =
          results_.make_row(cell, {to_string(split->repeat + 1), to_string(split->fold + 1)});
      write_spectrum_rows(keys, record, spectra_file_);
      write_dimension_test_rows(keys, record, dimension_tests_file_);
    }
  }
}

void CellFiles::finish() {
  for (ReportDirectory::CsvWriter* file :
       {&results_file_, &summary_file_, &timings_file_, &measures_file_, &selections_file_,
        &spectra_file_, &dimension_tests_file_})
    file->finish();
}

ComparisonFiles::ComparisonFiles(const Results& results, const KeyFormatter& key_formatter,
                                 ReportDirectory& directory)
    : results_(results),
      key_formatter_(key_formatter),
      intervals_file_(
          directory, "intervals.csv",
          make_measure_header({"accuracy_mean", "interval", "confidence", "low", "high"})),
      comparisons_file_(
          directory, "comparisons.csv",
          make_measure_header({"pipeline", "versus", "accuracy_difference", "test", "statistic",
                               "p_value", "p_holm", "wins", "losses", "p_holm_leader"})),
      measure_intervals_file_(
          directory, "measure_intervals.csv",
          make_measure_header({"measure", "mean", "interval", "confidence", "low", "high"})),
      measure_comparisons_file_(
          directory, "measure_comparisons.csv",
          make_measure_header({"measure", "pipeline", "versus", "difference", "test", "statistic",
                               "p_value", "p_holm", "p_holm_leader"})) {}

void ComparisonFiles::add(const std::vector<PairwiseComparison>& comparisons,
                          const Summaries& summaries) {
  for (const PairwiseComparison& comparison : comparisons) {
    const auto [split_set, noise] = comparison.condition;
    const SampleCounts counts = count_samples(results_.manifest(), Cells{{.split_set = split_set}});
    const bool is_accuracy = comparison.measure == kAccuracyIndex;
    const auto make_row = [&](std::uint32_t pipeline, CsvRow fields) {
      if (!is_accuracy) fields.insert(fields.begin(), results_.measures()[comparison.measure].name);
      return append_counts(results_.make_row({split_set, noise, pipeline}, fields), counts);
    };
    for (const auto& [pipeline, interval] : comparison.intervals) {
      const Summary& summary = summaries[results_.get_cell_index({split_set, noise, pipeline})];
      (is_accuracy ? intervals_file_ : measure_intervals_file_)
          .add(make_row(
              pipeline,
              {format_csv_number(summary.estimates[comparison.measure].mean),
               comparison.interval_name, format_csv_number(1 - results_.manifest().report.alpha),
               format_csv_number(interval.low), format_csv_number(interval.high)}));
    }
    for (const Comparison& pair : comparison.comparisons) {
      CsvRow fields = {key_formatter_.format_pipeline(pair.first),
                       key_formatter_.format_pipeline(pair.second),
                       format_csv_number(pair.difference),
                       comparison.test_name,
                       format_csv_number(pair.test.statistic),
                       format_csv_number(pair.test.p_value),
                       format_csv_number(pair.p_holm)};
      if (is_accuracy) fields.insert(fields.end(), {to_string(pair.wins), to_string(pair.losses)});
      fields.push_back(format_csv_number(pair.p_holm_leader));
      (is_accuracy ? comparisons_file_ : measure_comparisons_file_)
          .add(make_row(pair.first, fields));
    }
  }
}

void ComparisonFiles::finish() {
  intervals_file_.finish(true);
  comparisons_file_.finish();
  measure_intervals_file_.finish();
  measure_comparisons_file_.finish();
}

void write_robustness(const Study& study, ReportDirectory& directory) {
  const CsvRow names = make_measure_header({"area_under_curve", "breaking_level", "breaking_note"});
  const auto level_column = std::ranges::find(names, "noise_level") - names.begin();
  ReportDirectory::CsvWriter file(directory, "robustness.csv", names);
  for (const NoiseCurve& curve : compute_noise_curves(study)) {
    std::vector<std::string> levels;
    for (const TestCondition condition : curve.conditions)
      levels.push_back(study.manifest().noises[condition.noise].level);
    const SampleCounts counts =
        count_samples(study.manifest(), list_condition_cells(study, curve.conditions));
    for (std::uint32_t i = 0; i < curve.areas.size(); ++i) {
      CsvRow row = study.results.make_row(
          {curve.conditions[0].split_set, curve.conditions[0].noise, i},
          {format_csv_number(curve.areas[i]), format_csv_number(curve.breaking_levels[i].level),
           std::string(curve.breaking_levels[i].reason)});
      row[level_column] = join(levels, " ");
      file.add(append_counts(row, counts));
    }
  }
  file.finish();
}

void write_corruption_summary(const Study& study, ReportDirectory& directory) {
  const CsvRow names =
      make_measure_header({"noises", "noises_missing", "clean_error", "mean_corruption_error",
                           "relative_corruption_error", "mce"});
  const auto remove_noise_columns = [&](CsvRow row) {
    row.erase(row.begin() + (std::ranges::find(names, "noise") - names.begin()),
              row.begin() + (std::ranges::find(names, "preprocess") - names.begin()));
    return row;
  };
  ReportDirectory::CsvWriter file(directory, "corruption_summary.csv", remove_noise_columns(names));
  for (const CorruptionSummary& summary : compute_corruption_summaries(study)) {
    const CsvRow row = study.results.make_row(
        summary.cell,
        {to_string(summary.covered_count), to_string(summary.missing_count),
         format_csv_number(summary.clean_error), format_csv_number(summary.mean_error),
         format_csv_number(summary.mean_error - summary.clean_error),
         format_csv_number(summary.mean_error_ratio)});
    file.add(append_counts(remove_noise_columns(row),
                           count_samples(study.manifest(), summary.covered_cells)));
  }
  file.finish();
}

void write_ranks(const Study& study, const std::vector<Ranking>& rankings,
                 ReportDirectory& directory) {
  CsvRow names = make_measure_header({"condition", "datasets", "mean_rank", "friedman_statistic",
                                      "p_value", "critical_difference"});
  names.erase(names.begin(), names.begin() + 2);
  const auto condition_column_count = std::ranges::find(names, "preprocess") - names.begin();
  ReportDirectory::CsvWriter file(directory, "ranks.csv", names);
  for (const Ranking& ranking : rankings) {
    const SampleCounts counts = count_samples(study.manifest(), ranking.cells);
    for (std::size_t i = 0; i < ranking.pipelines.size(); ++i) {
      CsvRow row = study.results.make_row(
          {ranking.first_condition.split_set, ranking.first_condition.noise, ranking.pipelines[i]},
          {ranking.description, to_string(ranking.dataset_count),
           format_csv_number(ranking.test.mean_ranks[i]), format_csv_number(ranking.test.statistic),
           format_csv_number(ranking.test.p_value),
           format_csv_number(ranking.critical_difference)});
      row.erase(row.begin(), row.begin() + 2);
      if (ranking.is_overall) std::fill_n(row.begin(), condition_column_count, "");
      file.add(append_counts(row, counts));
    }
  }
  file.finish();
}

void write_breakdowns(const Study& study, const std::vector<Breakdown>& breakdowns,
                      ReportDirectory& directory) {
  ReportDirectory::CsvWriter measures_file(
      directory, "measures_by.csv",
      make_measure_header({"attribute", "value", "measure", "n_trials", "count", "mean", "sd",
                           "confidence", "low", "high", "worst_to_best", "note"}));
  ReportDirectory::CsvWriter accuracy_file(
      directory, "accuracy_by.csv",
      make_measure_header(
          {"attribute", "value", "n_test", "correct", "accuracy_mean", "accuracy_sd"}));
  for (const Breakdown& breakdown : breakdowns) {
    for (const auto& [cell, subgroups] : breakdown.cells) {
      std::vector<double> ratios(breakdown.measures.size());
      for (std::size_t k = 0; k < ratios.size(); ++k)
        ratios[k] =
            Breakdown::compute_worst_to_best(subgroups, k, study.measures()[breakdown.measures[k]]);
      for (const Breakdown::Subgroup& subgroup : subgroups) {
        const auto make_row = [&](CsvRow fields) {
          fields.insert(fields.begin(), {breakdown.attribute, subgroup.value});
          return append_counts(
              study.results.make_row(cell, fields),
              {.unscored_duplicates = subgroup.unscored_duplicates,
               .no_face = study.results.get_dataset(cell.split_set).no_face_count});
        };
        for (std::size_t k = 0; k < breakdown.measures.size(); ++k) {
          const auto& [trial_count, event_count, estimate, interval, notes] = subgroup.estimates[k];
          const MeasureDefinition& measure = study.measures()[breakdown.measures[k]];
          if (!measure.applies_to(study.manifest().split_sets[cell.split_set].has_pairs()))
            continue;
          CsvRow fields = {to_string(trial_count), event_count ? to_string(*event_count) : "",
                           format_csv_number(estimate.mean),
                           format_csv_number(estimate.standard_deviation)};
          if (k == 0) accuracy_file.add(make_row(fields));
          fields.insert(fields.begin(), measure.name);
          for (const double value :
               {1 - study.options().alpha, interval.low, interval.high, ratios[k]})
            fields.push_back(format_csv_number(value));
          fields.push_back(join(std::vector(std::from_range, notes), " "));
          measures_file.add(make_row(fields));
        }
      }
    }
  }
  accuracy_file.finish();
  measures_file.finish();
}

void write_worst_cases(const Study& study, const std::vector<WorstCase>& cases,
                       ReportDirectory& directory) {
  if (cases.empty()) return;
  const Variable parameter = find_variable(study.key_formatter, study.options().worst_over);
  ReportDirectory::CsvWriter file(
      directory, "worst_case.csv",
      make_measure_header({"worst_over", "values", "repeats_ok", "accuracy_mean", "accuracy_sd",
                           "accuracy_se", "confidence", "low", "high"}));
  for (const auto& [cells, summary, interval] : cases) {
    // Of the key columns, only the settings that all the cells have are kept.
    CsvRow row = study.results.make_row(cells[0], {});
    std::vector<std::string> values;
    for (const Cell cell : cells) {
      values.push_back(study.key_formatter.format_value(cell, parameter, {}));
      for (auto [field, other] : std::views::zip(row, study.results.make_row(cell, {}))) {
        if (field == other) continue;
        std::vector<std::string> settings = split(field, ' ');
        std::erase_if(settings, [others = split(other, ' ')](const std::string& setting) {
          return !std::ranges::contains(others, setting);
        });
        field = join(settings, " ");
      }
    }
    row.insert(row.end(),
               {study.options().worst_over, join(values, " "), to_string(summary.ok_repeat_count)});
    const auto [mean, standard_deviation] = summary.estimates[kAccuracyIndex];
    for (const double value : {mean, standard_deviation, summary.standard_error,
                               1 - study.options().alpha, interval.low, interval.high})
      row.push_back(format_csv_number(value));
    file.add(append_counts(row, count_samples(study.manifest(), cells)));
  }
  file.finish();
}

}  // namespace facelab
