#include "report/analysis/overview.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxOverviewColumnCount = 10;
constexpr std::size_t kMaxOverviewRowCount = 24;
constexpr std::size_t kMaxOverviewPanelCount = 15;

Variables find_variables(const Study& study, const std::vector<std::string>& names) {
  Variables variables;
  for (const std::string& name : names)
    variables.push_back(find_variable(study.key_formatter, name));
  return variables;
}

bool contains_variable(const Variables& variables, const Variable& variable) {
  return std::ranges::contains(variables, variable);
}

/// Removes cells until the rest fit on a page. Never subsamples a variable in `report: {where}`.
class CellSelection {
 public:
  explicit CellSelection(const Study& study, bool keeps_all_levels = false)
      : study_(study), cells_(filter_overview_cells(study.key_formatter, keeps_all_levels)) {
    remove_skipped_pipelines();
    for (const auto& [name, values] : study.options().where)
      filtered_variables_.push_back(find_variable(study.key_formatter, name));
  }

  const Cells& cells() const { return cells_; }
  std::size_t count_groups(const Variables& by, const Variables& excluded) const {
    return study_.group_cells(cells_, by, excluded).size();
  }

  /// Returns `apply_to` if all the cells have one value of it. The caption then states it.
  Variables list_common_variables() const {
    return count_groups({kApplyTo}, {}) == 1 ? Variables{kApplyTo} : Variables();
  }

  /// Returns the swept numeric parameters of the pipelines or, if not `for_pipelines`, of the
  /// conditions.
  Variables list_numeric_variables(bool for_pipelines) const {
    Variables variables = list_swept_variables(study_.key_formatter, cells_);
    std::erase_if(variables, [&](const Variable& variable) {
      return (variable.axis >= Axis::kPreprocess) != for_pipelines ||
             !study_.is_numeric(cells_, variable) ||
             contains_variable(study_.best_over(), variable);
    });
    return variables;
  }

  /// Reduces the number of values of each variable in turn, down to `min_count`, until `fits()`.
  void subsample(const Variables& variables, std::size_t min_count,
                 const std::function<bool()>& fits) {
    for (const Variable& variable : variables) {
      const Cells original_cells = cells_;
      for (std::size_t kept_count = kMaxOverviewColumnCount;
           kept_count >= min_count && !contains_variable(filtered_variables_, variable) && !fits();
           --kept_count) {
        cells_ = select_evenly_spaced(original_cells, variable, kept_count);
        if (cells_.size() < original_cells.size()) {
          const Cell cell = *std::ranges::find_if(original_cells, [&](Cell other) {
            return study_.key_formatter.find_value(other, variable).has_value();
          });
          omissions_.push_back(
              "some values of " +
              (variable == kLevel
                   ? std::string("the noise's level")
                   : to_lowercase(study_.caption_formatter.format_heading(cell, variable))));
        }
      }
    }
  }

  /// Keeps the cells of the first `max_count` groups.
  void truncate_groups(const Variables& by, const Variables& excluded, std::size_t max_count,
                       std::string_view plural_noun) {
    const std::vector<Group> groups = study_.group_cells(cells_, by, excluded);
    if (groups.size() <= max_count) return;
    omissions_.push_back(
        fmt::format("the last {} of {} {}", groups.size() - max_count, groups.size(), plural_noun));
    cells_.clear();
    for (const Group& group : std::span(groups).first(max_count))
      std::ranges::copy(group.cells, std::back_inserter(cells_));
  }

  /// Returns the caption's sentences on what was removed, if anything.
  std::string describe_omissions() const {
    return (omissions_.empty() ? "" : fmt::format(" Not shown: {}.", format_list(omissions_))) +
           (skipped_names_.empty()
                ? ""
                : fmt::format(" Skipped in every condition: {}.", format_list(skipped_names_)));
  }

  void remove_cells(const std::function<bool(Cell)>& should_remove) {
    std::erase_if(cells_, should_remove);
  }

  /// All identity noises give the same results, so only the first is kept.
  void remove_duplicate_identity_noises() {
    const auto is_clean = [&](Cell cell) {
      return study_.manifest().noises[cell.noise].is_identity();
    };
    if (const auto first = std::ranges::find_if(cells_, is_clean); first != cells_.end()) {
      remove_cells(
          [&, noise = first->noise](Cell cell) { return is_clean(cell) && cell.noise != noise; });
    }
  }

 private:
  /// Removes the pipelines that are skipped in every cell, unless all of them are.
  void remove_skipped_pipelines() {
    std::set<std::uint32_t> shown_pipelines;
    for (const Cell cell : cells_) {
      const Summary& summary = study_.summary(cell);
      if (summary.status != Status::kSkipped || summary.ok_repeat_count > 0)
        shown_pipelines.insert(cell.pipeline);
    }
    if (shown_pipelines.empty()) return;
    const auto is_skipped = [&](Cell cell) { return !shown_pipelines.contains(cell.pipeline); };
    for (const Cell cell : cells_ | std::views::filter(is_skipped))
      skipped_names_.push_back(study_.caption_formatter.format_pipeline(cell.pipeline));
    remove_cells(is_skipped);
  }

  /// Keeps `count` evenly spaced values of `variable` for each entry, including both endpoints. If
  /// `count` is 1, keeps the middle value.
  Cells select_evenly_spaced(const Cells& cells, const Variable& variable,
                             std::size_t count) const {
    const Variable entry{variable.axis >= Axis::kPreprocess ? Axis::kMethod : variable.axis};
    std::set<std::size_t> kept_cell_indices;
    for (const Group& entry_group : study_.group_cells(cells, {entry}, {variable})) {
      const std::vector<Group> values = study_.group_cells(entry_group.cells, {variable}, {});
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t index = count == 1
                                      ? values.size() / 2
                                      : (i * (values.size() - 1) + (count - 1) / 2) / (count - 1);
        for (const Cell cell : values[index].cells)
          kept_cell_indices.insert(study_.results.get_cell_index(cell));
      }
    }
    Cells result = cells;
    std::erase_if(result, [&](Cell cell) {
      return !kept_cell_indices.contains(study_.results.get_cell_index(cell));
    });
    return result;
  }

  const Study& study_;
  Cells cells_;
  std::vector<std::string> omissions_;
  std::vector<std::string> skipped_names_;
  Variables filtered_variables_;
};

/// Returns the datasets, subdivided by training set size or else by noise, without those in `rows`.
Variables choose_default_columns(const CellSelection& selection, const Variables& rows) {
  Variables columns = {kDatasets};
  const Variables numeric_variables = selection.list_numeric_variables(false);
  const auto training_size = std::ranges::find(numeric_variables, Axis::kProtocol, &Variable::axis);
  if (training_size != numeric_variables.end()) {
    columns = columns + Variables{kProtocols, *training_size};
  } else if (selection.count_groups({kNoises}, {}) > 1) {
    columns =
        columns + (contains_variable(numeric_variables, kLevel) && !contains_variable(rows, kNoises)
                       ? Variables{kNoises, kLevel}
                       : Variables{kNoises});
  } else if (selection.count_groups({kProtocols}, {}) > 1) {
    columns.push_back(kProtocols);
  }
  std::erase_if(columns,
                [&](const Variable& variable) { return contains_variable(rows, variable); });
  return columns;
}

Variable choose_default_x(const CellSelection& selection, const Variables& panels) {
  for (const Variable& variable :
       selection.list_numeric_variables(false) + selection.list_numeric_variables(true)) {
    if (!contains_variable(panels, variable) && selection.count_groups({variable}, {}) > 1)
      return variable;
  }
  return kPipelines;
}

}  // namespace

Cells filter_overview_cells(const KeyFormatter& key_formatter, bool keeps_all_levels) {
  const CaptionFormatter caption_formatter(key_formatter);
  Cells cells = list_cells(key_formatter.manifest());
  for (const auto& [name, values] : key_formatter.manifest().report.where) {
    const Variable variable = find_variable(key_formatter, name);
    if (keeps_all_levels && variable == kLevel) continue;
    const auto matches = [&](Cell cell, const std::string& value) {
      return matches_name(caption_formatter, key_formatter, cell, variable, value);
    };
    for (const std::string& value : values) {
      if (std::ranges::none_of(cells, [&](Cell cell) { return matches(cell, value); }))
        refuse("the report's 'where' matches no cell with {} '{}'.", name, value);
    }

    std::erase_if(cells, [&](Cell cell) {
      return !key_formatter.format_value(cell, variable, {}).empty() &&
             std::ranges::none_of(values,
                                  [&](const std::string& value) { return matches(cell, value); });
    });
  }
  return cells;
}

bool is_noise_grid(const Study& study, const Cells& cells) {
  constexpr std::size_t kMinNoiseCount = 4;
  Cells noisy_cells = cells;
  std::erase_if(noisy_cells,
                [&](Cell cell) { return study.manifest().noises[cell.noise].is_identity(); });
  const auto get_name = [&](Cell cell) { return study.manifest().noises[cell.noise].label.name; };
  return std::ranges::all_of(noisy_cells,
                             [&](Cell cell) {
                               return get_name(cell) == get_name(noisy_cells[0]) &&
                                      study.key_formatter.find_value(cell, kLevel);
                             }) &&
         study.group_cells(noisy_cells, {kNoises}, {kLevel}).size() >= kMinNoiseCount;
}

OverviewLayout lay_out_overview(const Study& study) {
  CellSelection selection(study);
  TableLayout layout{find_variables(study, study.options().rows),
                     find_variables(study, study.options().columns)};
  const bool is_default_grid =
      layout.rows.empty() && layout.columns.empty() && is_noise_grid(study, selection.cells());
  if (is_default_grid) layout = {{kPipelines, kNoises}, {kDatasets, kLevel}};
  if (layout.columns.empty()) layout.columns = choose_default_columns(selection, layout.rows);
  if (layout.rows.empty() && !contains_variable(layout.columns, kPipelines))
    layout.rows = {kPipelines};
  layout.merged = selection.list_common_variables();
  const Variables excluded = layout.rows + layout.columns + study.best_over();
  Variables row_variables = layout.rows;
  std::ranges::copy_if(Variables{kDatasets, kProtocols, kNoises, kPipelines},
                       std::back_inserter(row_variables),
                       [&](const Variable& axis) { return !contains_variable(excluded, axis); });

  const auto fits_columns = [&] {
    return selection.count_groups(layout.columns, excluded) <= kMaxOverviewColumnCount;
  };
  const auto fits_rows = [&] {
    return selection.count_groups(row_variables, excluded) <= kMaxOverviewRowCount;
  };
  Variables column_parameters = layout.columns;
  std::erase_if(column_parameters, [](const Variable& variable) { return variable.name.empty(); });
  const bool has_too_many_columns = !fits_columns();
  selection.subsample(column_parameters, 2, fits_columns);
  if ((has_too_many_columns || contains_variable(layout.columns, kNoises)) && !is_default_grid &&
      contains_variable(column_parameters, kLevel))
    selection.remove_duplicate_identity_noises();
  Variables other_parameters =
      selection.list_numeric_variables(true) + selection.list_numeric_variables(false);
  std::erase_if(other_parameters, [&](const Variable& variable) {
    return contains_variable(column_parameters, variable);
  });
  selection.subsample(other_parameters, 2, fits_rows);
  if (!contains_variable(excluded, kLevel)) selection.remove_duplicate_identity_noises();
  selection.truncate_groups(layout.columns, excluded, 4 * kMaxOverviewColumnCount, "columns");
  selection.truncate_groups(row_variables, excluded, 5 * kMaxOverviewRowCount, "rows");
  return {selection.cells(), layout, selection.describe_omissions()};
}

Table make_overview_table(const Study& study, std::size_t measure) {
  const auto [cells, layout, omissions] = lay_out_overview(study);
  Table table = make_measure_table(study, cells, layout, measure);
  table.name = "overview";
  if (!std::ranges::contains(layout.columns + layout.rows, kLevel) &&
      study.group_cells(cells, {kNoises}, {}).size() > 1) {
    std::vector<std::string> level_descriptions;
    for (const Cell cell : cells) {
      const NoiseInfo& noise = study.manifest().noises[cell.noise];
      if (!noise.is_identity() && !noise.level.empty())
        level_descriptions.push_back(
            "the " + to_lowercase(study.caption_formatter.format_heading(cell, kLevel)));
    }
    if (!level_descriptions.empty())
      table.caption += fmt::format(" The number after a noise's name is {}.",
                                   format_list(level_descriptions, " or "));
  }
  table.caption += omissions;
  return table;
}

Figure make_overview_figure(const Study& study, std::size_t measure) {
  Variables panels = find_variables(study, study.options().panels);
  const Variable x =
      study.options().x.empty()
          ? choose_default_x(CellSelection(study, !contains_variable(panels, kLevel)), panels)
          : find_variable(study.key_formatter, study.options().x);
  CellSelection selection(study, x == kLevel);
  if (x.axis < Axis::kPreprocess && !x.name.empty())
    selection.remove_cells([&](Cell cell) { return !study.key_formatter.find_value(cell, x); });
  if (x != kLevel && !contains_variable(panels, kLevel))
    selection.remove_duplicate_identity_noises();
  for (const Variable& axis : {kDatasets, kNoises, kProtocols}) {
    if (!contains_variable(panels, axis)) panels.insert(panels.begin(), axis);
  }
  const Variables excluded =
      panels + Variables{x} + study.best_over() + selection.list_common_variables();
  const auto list_free_variables = [&](bool for_pipelines) {
    Variables variables = selection.list_numeric_variables(for_pipelines);
    std::erase_if(variables,
                  [&](const Variable& variable) { return contains_variable(excluded, variable); });
    return variables;
  };
  constexpr std::size_t kTargetPanelCount = 9;
  constexpr std::size_t kTargetSeriesCount = 10;
  selection.subsample(list_free_variables(false), 1, [&] {
    return selection.count_groups(panels, excluded) <= kTargetPanelCount;
  });
  selection.truncate_groups(panels, excluded, kMaxOverviewPanelCount, "panels");
  if (!x.name.empty()) {
    selection.subsample(list_free_variables(true), 2, [&] {
      return selection.count_groups({kPipelines}, excluded) <= kTargetSeriesCount;
    });
    if (!contains_variable(panels, kPipelines))
      selection.truncate_groups({kPipelines}, excluded, kMaxSeriesCount, "curves");
  }
  std::erase_if(panels, [&](const Variable& variable) {
    return selection.count_groups({variable}, excluded) == 1;
  });

  Figure figure{.kind = "overview", .name = "overview"};
  for (const Group& group : study.group_cells(selection.cells(), panels, excluded)) {
    std::vector<std::string> phrases;
    for (const Variable& variable : panels)
      phrases.insert(phrases.begin(),
                     study.caption_formatter.format_name(group.cells[0], variable, excluded));
    std::erase(phrases, "");
    figure.panels.push_back(plot_measure(study, group.cells, x, measure));
    figure.panels.back().title = study.caption_formatter.capitalize_name(join(phrases));
  }
  arrange_panels(figure);
  if (const std::size_t column_count =
          panels.size() > 1 ? selection.count_groups({panels.back()}, excluded) : 0;
      column_count > 1 && column_count <= 4 && figure.panels.size() % column_count == 0) {
    figure.column_count = column_count;
  }
  if (const std::string& width = study.options().width; !width.empty())
    figure.is_wide = width == "page";
  if (!figure.is_wide)
    figure.column_count =
        std::min<std::size_t>(figure.column_count, figure.panels.size() > 3 ? 2 : 1);
  figure.caption =
      study.caption_formatter.format_caption(study.measures()[measure].title, selection.cells()) +
      format_curve_notes(study, figure, selection.cells(), x, measure) +
      selection.describe_omissions();
  return figure;
}

}  // namespace facelab
