#include "report/analysis/tables.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "common/support/slug.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr const char* kCleanHeading = "Clean";

/// Whether `variable` is the noise or its level, and no cell of `group` is corrupted.
bool is_clean_group(const Study& study, const Group& group, const Variable& variable) {
  return (variable == kNoises || variable == kLevel) &&
         std::ranges::all_of(group.cells, [&](Cell cell) {
           return study.manifest().noises[cell.noise].is_identity();
         });
}

/// Fills Table::header_rows. An innermost swept parameter gets one row for its name and one for its
/// values.
void add_header_rows(const Study& study, const std::vector<Group>& columns,
                     const Variables& column_variables, const Variables& excluded, Table& table) {
  for (std::size_t level = 0; level < column_variables.size(); ++level) {
    const Variable& variable = column_variables[level];
    const bool shows_values_only = !variable.name.empty() && level + 1 == column_variables.size();
    std::vector<std::string> labels;
    std::vector<std::string> texts;
    for (const Group& column : columns) {
      const Cell cell = column.cells[0];
      if (is_clean_group(study, column, variable)) {
        // The innermost noise variable has the heading. A clean column is under no noise's name.
        const bool is_innermost = variable == kLevel || column_variables.back() != kLevel;
        labels.emplace_back();
        texts.emplace_back(is_innermost ? kCleanHeading : "");
        continue;
      }
      labels.push_back(
          column.keys[level].empty() ? "" : study.caption_formatter.format_heading(cell, variable));
      texts.push_back(shows_values_only
                          ? column.keys[level]
                          : study.caption_formatter.capitalize_name(
                                study.caption_formatter.format_name(cell, variable, excluded)));
    }
    if (shows_values_only) table.header_rows.push_back(labels);
    const bool has_distinct_texts = std::ranges::count(texts, texts[0]) < std::ssize(texts);
    if (has_distinct_texts ||
        (level + 1 == column_variables.size() && (shows_values_only || table.header_rows.empty())))
      table.header_rows.push_back(texts);
  }
  if (table.header_rows.empty()) table.header_rows.emplace_back(1);
}

/// Formats the table entries of one measure, and records which markers the legend must explain.
class EntryFormatter {
 public:
  EntryFormatter(const Study& study, std::size_t measure)
      : study_(study), measure_index_(measure), measure_(study.measures()[measure]) {}

  Table::Value operator()(const Cells& cells) {
    const Cell cell = study_.find_best_cell(cells, measure_index_);
    const Summary& summary = study_.summary(cell);
    if (summary.ok_repeat_count == 0) return {get_status_name(summary.status)};
    const auto format_number = [&](double value) {
      return study_.format_measure(value, cell, measure_index_);
    };
    const Estimate& estimate = summary.estimates[measure_index_];
    Table::Value value{std::isnan(estimate.mean) ? "–" : format_number(estimate.mean),
                       format_number(summary.get_spread(measure_index_))};
    value.is_partial = summary.status != Status::kOk;
    value.is_best = measure_.unit != MeasureDefinition::Unit::kCount &&
                    study_.manifest().pipelines.size() > 1 &&
                    study_.get_sort_key(cell, measure_index_) > get_best_sort_key(cell) - 1e-12;
    value.test_marker = choose_test_marker(summary, value.is_best);
    if (!study_.best_over().empty() && study_.group_cells(cells, study_.best_over(), {}).size() > 1)
      value.annotation = fmt::format(
          "({})", study_.key_formatter.format_value(cell, study_.best_over().at(0), {}));
    value.annotation += format_tuned_values(cell);
    (summary.has_standard_error(measure_index_) ? has_standard_error_ : has_deviation_) |=
        !value.standard_deviation.empty();
    has_best_ |= value.is_best;
    has_partial_ |= value.is_partial;
    append_notes(summary, measure_index_, notes_);
    return value;
  }

  std::string format_legend() const {
    std::string text = has_deviation_ ? " Mean ± standard deviation." : "";
    if (has_standard_error_)
      text +=
          fmt::format(" {} ± {}.", has_deviation_ ? "For pairs, mean" : "Mean", kStandardErrorText);
    if (has_best_) text += " The best result is in bold.";
    text += describe_test_markers() + describe_tuned_values();
    for (const std::string& note : notes_) text += " " + note;
    return text + (has_partial_ ? " ‡ Some repeats gave no result." : "");
  }

 private:
  /// An arrow points in the direction in which the value differs from the reference's.
  const char* get_arrow(bool is_better) const {
    return is_better == (measure_.direction == MeasureDefinition::Direction::kHigherIsBetter) ? "↑"
                                                                                              : "↓";
  }

  std::string choose_test_marker(const Summary& summary, bool is_best) {
    if (!summary.leader_tests.contains(measure_index_)) return "";
    const LeaderTest& test = summary.leader_tests.at(measure_index_);
    const bool is_tied = test.outcome == LeaderTest::Outcome::kTied;
    const bool has_reference = !study_.options().reference.empty();
    if (!has_reference && (is_best || !is_tied)) return "";
    test_names_.insert(test.name);
    if (!has_reference) return "†";
    has_arrow_ |= !is_tied;
    return is_tied ? "" : get_arrow(test.outcome == LeaderTest::Outcome::kBetter);
  }

  std::string describe_test_markers() const {
    if (test_names_.empty()) return "";
    std::string meaning = "† Not significantly worse";
    if (const std::optional<std::uint32_t> reference = study_.key_formatter.find_reference()) {
      meaning = (has_arrow_ ? fmt::format("Significantly better ({}) or worse ({}) than ",
                                          get_arrow(true), get_arrow(false))
                            : "No result differs significantly from ") +
                study_.caption_formatter.format_pipeline(*reference);
    }
    return fmt::format(" {} ({}, with Holm's correction, at significance level {}).", meaning,
                       format_list({test_names_.begin(), test_names_.end()}, " or "),
                       study_.options().alpha);
  }

  std::string describe_tuned_values() const {
    if (tuned_cells_.empty()) return "";
    const std::string folds = describe_tuning_folds(study_, tuned_cells_);
    if (!study_.options().shows_tuned_values_in_cells) {
      std::vector<std::string> pipelines;
      for (const Cell cell : tuned_cells_)
        pipelines.push_back(study_.caption_formatter.format_pipeline(cell.pipeline));
      return fmt::format(" Tuned {}: {}.", folds, format_list(pipelines));
    }
    return fmt::format(" Square brackets give the {} that tuning chose most often{}, {}.",
                       format_list({tuned_names_.begin(), tuned_names_.end()},
                                   has_several_tuned_ ? ", or " : " or "),
                       has_several_tuned_ ? " (each parameter counted separately)" : "", folds);
  }

  /// The most frequent value of each tuned parameter, as in `[3, 10]`. Empty if there is none, or
  /// if they have a table of their own.
  std::string format_tuned_values(Cell cell) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const ParameterChoices& parameter : study_.summary(cell).choices) {
      if (!parameter.is_tuned) continue;
      names.push_back(parameter.name);
      values.push_back(parameter.get_most_frequent_value());
    }
    if (names.empty()) return "";
    tuned_names_.insert(join(names, " and "));
    has_several_tuned_ |= names.size() > 1;
    tuned_cells_.push_back(cell);
    return study_.options().shows_tuned_values_in_cells ? fmt::format("[{}]", join(values)) : "";
  }

  double get_best_sort_key(Cell cell) {
    const auto [entry, is_new] = best_sort_keys_.try_emplace({cell.split_set, cell.noise});
    const TestCondition condition{cell.split_set, cell.noise};
    if (is_new)
      entry->second = study_.get_sort_key(
          study_.find_best_cell(list_condition_cells(study_, {&condition, 1}), measure_index_),
          measure_index_);
    return entry->second;
  }

  const Study& study_;
  std::size_t measure_index_;
  const MeasureDefinition& measure_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> best_sort_keys_;
  std::set<std::string> test_names_;
  std::set<std::string> tuned_names_;
  Cells tuned_cells_;
  bool has_arrow_ = false;
  bool has_several_tuned_ = false;
  bool has_deviation_ = false;
  bool has_standard_error_ = false;
  bool has_best_ = false;
  bool has_partial_ = false;
  std::vector<std::string> notes_;
};

Variable find_sweep_variable(const Study& study, Cell cell) {
  if (study.key_formatter.find_value(cell, kLevel)) return kLevel;
  for (const Axis axis : {Axis::kNoise, Axis::kProtocol, Axis::kDataset}) {
    const Label::Pairs& swept = study.key_formatter.get_label(cell, axis).swept;
    if (!swept.empty()) return {axis, swept.back().first};
  }
  return study.manifest().noises.size() > 1 ? kNoises : kProtocols;
}

/// Returns the axes of a test condition, except `sweep_variable`.
Variables list_other_axes(const Variable& sweep_variable) {
  Variables axes = {kDatasets, kProtocols, kNoises};
  std::erase(axes, sweep_variable);
  return axes;
}

}  // namespace

std::string format_measure_heading(const MeasureDefinition& measure) {
  return measure.title + (measure.is_fraction() ? " (%)" : "");
}

std::string describe_tuning_folds(const Study& study, const Cells& cells) {
  const auto is_noisy = [&](Cell cell) {
    return study.manifest().pipelines[cell.pipeline].tuned_on == "noisy";
  };
  if (!study.manifest().has_noise()) return "on training folds";
  return fmt::format("on training folds {}",
                     std::ranges::none_of(cells, is_noisy) ? "without the test noise"
                     : std::ranges::all_of(cells, is_noisy)
                         ? "that had the test noise"
                         : "that had the test noise where the name says so");
}

Cells list_condition_cells(const Study& study, std::span<const TestCondition> conditions) {
  Cells cells;
  for (const auto [split_set, noise] : conditions) {
    for (std::uint32_t i = 0; i < study.manifest().pipelines.size(); ++i)
      cells.push_back({split_set, noise, i});
  }
  return cells;
}

Table make_pivot_table(const Study& study, const Cells& cells, TableLayout layout,
                       const std::function<Table::Value(const Cells&)>& get_value) {
  const Variables excluded = layout.rows + layout.columns + layout.merged;
  for (const Variable& axis : {kPipelines, kNoises, kProtocols, kDatasets}) {
    if (std::ranges::contains(excluded, axis) ||
        study.group_cells(cells, {axis}, excluded).size() == 1)
      continue;
    layout.rows.insert(layout.rows.begin(), axis);
  }
  if (layout.rows.empty()) layout.rows = {kPipelines};

  Table table;
  table.stub_heading = study.caption_formatter.format_heading(cells[0], layout.rows.back());
  const std::vector<Group> columns = study.group_cells(cells, layout.columns, excluded);
  add_header_rows(study, columns, layout.columns, excluded, table);
  std::map<std::vector<std::string>, std::size_t> column_indices;
  for (const Group& column : columns) column_indices.emplace(column.keys, column_indices.size());
  for (const Group& row : study.group_cells(cells, layout.rows, excluded)) {
    std::vector<std::string> phrases;
    for (const Variable& variable : layout.rows)
      phrases.push_back(study.caption_formatter.format_name(row.cells[0], variable, excluded));
    const std::string name = is_clean_group(study, row, layout.rows.back()) ? kCleanHeading
                             : layout.rows.back().name.empty()
                                 ? study.caption_formatter.capitalize_name(phrases.back())
                                 : row.keys.back();
    phrases.pop_back();
    std::erase(phrases, "");
    table.rows.push_back({study.caption_formatter.capitalize_name(join(phrases)), name,
                          std::vector<Table::Value>(columns.size())});
    for (const Group& entry_group : study.group_cells(row.cells, layout.columns, excluded))
      table.rows.back().values[column_indices.at(entry_group.keys)] = get_value(entry_group.cells);
  }
  return table;
}

Table make_measure_table(const Study& study, const Cells& cells, TableLayout layout,
                         std::size_t measure, std::optional<std::string> title) {
  layout.merged.append_range(study.best_over());
  EntryFormatter formatter(study, measure);
  Table table = make_pivot_table(study, cells, layout, std::ref(formatter));
  const bool is_merged = !study.best_over().empty() &&
                         !std::ranges::contains(layout.rows + layout.columns, study.best_over()[0]);
  std::string warning = is_merged ? study.format_best_over_warning(cells) : "";
  if (!warning.empty()) warning.insert(warning.find(". "), ", in parentheses");
  table.title = std::move(title).value_or(format_measure_heading(study.measures()[measure]));
  // A pipeline that no row or column names is named in the caption.
  const Variables variables = layout.rows + layout.columns + layout.merged;
  const bool is_unnamed = !std::ranges::contains(variables, kPipelines) &&
                          study.group_cells(cells, {kPipelines}, variables).size() == 1;
  const std::string subject =
      table.title +
      (is_unnamed ? " of " + study.caption_formatter.format_pipeline(cells[0].pipeline, variables)
                  : "");
  table.caption =
      study.caption_formatter.format_caption(subject, cells) + formatter.format_legend() + warning;
  return table;
}

std::vector<ConditionSweep> list_condition_sweeps(const Study& study) {
  std::vector<ConditionSweep> sweeps;
  std::map<std::pair<Variable, std::string>, std::size_t> sweep_indices;
  for (const TestCondition condition : study.results.list_conditions()) {
    const Cell cell{condition.split_set, condition.noise};
    const Variable sweep_variable = find_sweep_variable(study, cell);
    std::string other_axes_key;
    for (const Variable& axis : list_other_axes(sweep_variable))
      other_axes_key += study.key_formatter.format_value(cell, axis, {sweep_variable}) + "\n";
    const auto [entry, is_new] =
        sweep_indices.emplace(std::pair(sweep_variable, other_axes_key), sweeps.size());
    if (is_new) sweeps.push_back({sweep_variable, {}});
    sweeps[entry->second].conditions.push_back(condition);
  }
  return sweeps;
}

std::vector<Table> make_sweep_tables(const Study& study, std::size_t measure) {
  constexpr std::size_t kMaxColumnCount = 6;
  std::vector<Table> tables;
  for (const auto& [sweep_variable, conditions] : list_condition_sweeps(study)) {
    const Cell first{conditions[0].split_set, conditions[0].noise};
    std::vector<std::string> keys;
    std::vector<std::string> phrases;
    for (const Variable& axis : list_other_axes(sweep_variable)) {
      if (axis == kNoises && study.manifest().noises[first.noise].label.name == "none") continue;
      keys.push_back(study.key_formatter.format_value(first, axis, {sweep_variable}));
      phrases.push_back(study.caption_formatter.format_name(first, axis, {sweep_variable}));
    }
    std::erase(phrases, "");
    const std::size_t table_count = (conditions.size() + kMaxColumnCount - 1) / kMaxColumnCount;
    for (std::size_t table_index = 0; table_index < table_count; ++table_index) {
      const std::size_t begin = table_index * conditions.size() / table_count;
      const Cells cells = list_condition_cells(
          study, std::span(conditions)
                     .subspan(begin, (table_index + 1) * conditions.size() / table_count - begin));
      Table& table = tables.emplace_back(
          make_measure_table(study, cells, {{kPipelines}, {sweep_variable}}, measure));
      table.name = slugify(table.title + " " + join(keys));
      table.title += ": " + join(phrases);
    }
  }
  return tables;
}

std::optional<Table> make_permutation_table(const Study& study) {
  Cells cells = list_cells(study.manifest());
  std::erase_if(cells,
                [&](Cell cell) { return std::isnan(study.summary(cell).permutation_p_value); });
  if (cells.empty()) return std::nullopt;
  Table table = make_pivot_table(
      study, cells, {{kPipelines}, {kDatasets}}, [&](const Cells& entry_cells) -> Table::Value {
        const double p_value = study.summary(entry_cells[0]).permutation_p_value;
        return {fmt::format("{:.{}f}", p_value, p_value < 0.001 ? 5 : 3)};
      });
  table.name = "permutation-test";
  table.title = "p-value against chance";
  std::vector<std::string> counts;
  std::vector<std::string> notes = {""};
  for (const Cell cell : cells) {
    counts.push_back(
        std::to_string(study.manifest().split_sets[cell.split_set].permuted_labels.size()));
    append_notes(study.summary(cell), kAccuracyIndex, notes);
  }
  table.caption =
      study.caption_formatter.format_caption("Permutation test of the accuracy against chance",
                                             cells) +
      fmt::format(
          " Each p-value is (1 + k) / (1 + m), where k of m = {} permutations of the labels were "
          "at least as accurate as the true labels. It is not corrected for the number of entries.",
          format_list(counts, " or ")) +
      join(notes, " ");
  return table;
}

Table make_times_table(const Study& study) {
  std::vector<TestCondition> first_conditions;
  for (std::uint32_t split_set = 0; split_set < study.manifest().split_sets.size(); ++split_set) {
    if (study.manifest().is_first_of_dataset(split_set)) first_conditions.push_back({split_set, 0});
  }
  const Cells cells = list_condition_cells(study, first_conditions);
  Table table = make_pivot_table(
      study, cells, {{kPipelines}, {kDatasets}}, [&](const Cells& entry_cells) -> Table::Value {
        const Summary& summary = study.summary(entry_cells[0]);
        return {summary.ok_repeat_count == 0
                    ? get_status_name(summary.status)
                    : format_decimals(
                          1000 * (summary.total_train_seconds() + summary.total_test_seconds()))};
      });
  table.name = "times";
  table.title = "Time (ms)";
  table.caption = study.caption_formatter.format_caption(
                      "Training and test time per repeat, in milliseconds,", cells) +
                  " Shared computations are counted in full for each method: preprocessing, Gram "
                  "matrices, decompositions and tuning.";
  return table;
}

}  // namespace facelab
