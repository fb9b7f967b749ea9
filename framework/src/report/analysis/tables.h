#pragma once

#include <functional>

#include "report/analysis/study.h"

namespace facelab {

/// The contents of a table. markup.h and latex.h format it.
struct Table {
  struct Value {
    std::string mean;  ///< Or `skipped`, or `failed`.
    std::string standard_deviation{};
    bool is_best = false;
    std::string test_marker{};  ///< The outcome of the paired test: `†`, `↑`, `↓` or empty.
    bool is_partial = false;    ///< Some repeats gave no result.
    std::string annotation{};   ///< The selected or tuned values, with their brackets.
  };
  struct Row {
    std::string group_heading;  ///< Shared by consecutive rows; may be empty.
    std::string name;
    std::vector<Value> values;
  };

  std::string name;  ///< The stem of its file names and its LaTeX label.
  std::string title;
  std::string caption;
  std::string stub_heading = "Method";  ///< The heading of the column of row names.

  /// The header rows from top to bottom, each with one text per column. Adjacent equal texts under
  /// the same parent heading are merged.
  std::vector<std::vector<std::string>> header_rows{};
  std::vector<Row> rows{};

  std::size_t column_count() const { return header_rows[0].size(); }
};

/// The variables of a table's rows and columns, outermost first.
struct TableLayout {
  Variables rows;
  Variables columns;
  Variables merged{};  ///< The variables in which the cells of one entry may differ.
};

/// Pivots `cells` into a table; the caller sets its name, title and caption. Axes that vary among
/// `cells` and are not in `layout` become row groups. `get_value` receives the cells of one entry.
Table make_pivot_table(const Study& study, const Cells& cells, TableLayout layout,
                       const std::function<Table::Value(const Cells&)>& get_value);

/// Tabulates the measure with index `measure`, with markers and a caption that explains them. An
/// entry is the best of its cells, over `best_over` too. `title` replaces the measure's heading.
Table make_measure_table(const Study& study, const Cells& cells, TableLayout layout,
                         std::size_t measure, std::optional<std::string> title = std::nullopt);

/// Conditions that differ in one variable: a noise's level, or else the last swept parameter of the
/// noise, protocol or dataset, or else the whole noise or protocol axis.
struct ConditionSweep {
  Variable sweep_variable;
  std::vector<TestCondition> conditions;
};
std::vector<ConditionSweep> list_condition_sweeps(const Study& study);

/// Returns the cell of every pipeline under each of `conditions`.
Cells list_condition_cells(const Study& study, std::span<const TestCondition> conditions);

/// Returns one table for each ConditionSweep, or several if it has many conditions.
std::vector<Table> make_sweep_tables(const Study& study, std::size_t measure);

/// Tabulates each pipeline's time, including shared work, under each dataset's first condition.
Table make_times_table(const Study& study);

/// Returns a phrase such as `on training folds without the test noise`, for the tuned `cells`.
std::string describe_tuning_folds(const Study& study, const Cells& cells);

/// Tabulates the p-value of `permutations` for the cells that have one, if any does.
std::optional<Table> make_permutation_table(const Study& study);

/// Returns a heading such as `Accuracy (%)`.
std::string format_measure_heading(const MeasureDefinition& measure);

}  // namespace facelab
