#pragma once

#include "report/analysis/caption_formatter.h"
#include "report/analysis/summary.h"

namespace facelab {

using Cells = std::vector<Cell>;

/// Cells that have equal values of some variables or whole axes.
struct Group {
  std::vector<std::string> keys;  ///< Those values, as KeyFormatter formats them.
  Cells cells;
};

/// Returns the variable called `name`: `dataset`, `protocol`, `noise`, `method`, `noise_level` or a
/// swept parameter, which may be qualified as in `classifier.k`. Refuses any other name.
Variable find_variable(const KeyFormatter& key_formatter, const std::string& name);

/// Returns the parameters that `cells` sweep: the noise's, then the protocol's, the pipeline's and
/// the dataset's. The levels of all noises are the single variable kLevel.
Variables list_swept_variables(const KeyFormatter& key_formatter, const Cells& cells);

/// Returns every cell of the grid, in the order of the CSV rows.
Cells list_cells(const Manifest& manifest);

/// Whether `text`, from the `report` section, names the value of `variable` in `cell`.
bool matches_name(const CaptionFormatter& caption_formatter, const KeyFormatter& key_formatter,
                  Cell cell, const Variable& variable, const std::string& text);

/// The summaries of one run, with the operations that tables and figures use to arrange them.
class Study {
 public:
  Study(const Results& run_results, const Summaries& summaries);

  const Results& results;
  const KeyFormatter key_formatter;
  const CaptionFormatter caption_formatter{key_formatter};

  const Manifest& manifest() const { return results.manifest(); }
  const MeasureSet& measures() const { return results.measures(); }
  const ReportOptions& options() const { return manifest().report; }
  const Summary& summary(Cell cell) const { return summaries_[results.get_cell_index(cell)]; }
  const Summaries& summaries() const { return summaries_; }

  /// The variable of `report: {best_over}`; empty if that is unset.
  const Variables& best_over() const { return best_over_; }

  /// Returns the cell's mean of the measure with index `measure`, negated if lower is better.
  /// Returns −∞ if a repeat is not ok or the mean is NaN.
  double get_sort_key(Cell cell, std::size_t measure) const;

  /// Formats `value` of the measure with index `measure` in `cell` for a table, in its unit. Rates
  /// on pairs have two decimals, as LFW's are published.
  std::string format_measure(double value, Cell cell, std::size_t measure) const;

  /// Returns the first of `cells` with the highest sort key.
  Cell find_best_cell(const Cells& cells, std::size_t measure) const;

  /// Groups `cells` by the values of `by`. Values named in `report: {order}` come first, and the
  /// others follow in the experiment's order. The variables in `without` are ignored when whole
  /// axes are compared.
  std::vector<Group> group_cells(const Cells& cells, const Variables& by,
                                 const Variables& excluded) const;

  /// Whether `variable` is a number in each of `cells` that sweeps it.
  bool is_numeric(const Cells& cells, const Variable& variable) const;

  /// Returns the caption's warning about selection bias; empty unless `cells` sweep `best_over`.
  std::string format_best_over_warning(const Cells& cells) const;

 private:
  const Summaries& summaries_;
  Variables best_over_;
};

/// Concatenates the two lists.
Variables operator+(Variables first, const Variables& second);

}  // namespace facelab
