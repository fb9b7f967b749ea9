#include "report/analysis/tuned_values.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "report/analysis/overview.h"

namespace facelab {
namespace {

/// In the order of list_tuned_parameters().
std::vector<std::string> list_most_frequent_values(const Study& study, Cell cell) {
  std::vector<std::string> values;
  for (const ParameterChoices& parameter : study.summary(cell).choices) {
    if (parameter.is_tuned) values.push_back(parameter.get_most_frequent_value());
  }
  return values;
}

bool do_values_depend_on_noise(const Study& study, const Cells& cells) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::string>> first_values;
  return std::ranges::any_of(cells, [&](Cell cell) {
    const std::vector<std::string> values = list_most_frequent_values(study, cell);
    return first_values.try_emplace({cell.split_set, cell.pipeline}, values).first->second !=
           values;
  });
}

/// Makes the pipelines the innermost rows, and merges the noises unless `keeps_noises` is set.
TableLayout adapt_overview_layout(const Study& study, TableLayout layout, bool keeps_noises) {
  for (Variables* variables : {&layout.rows, &layout.columns}) {
    std::erase_if(*variables, [&](const Variable& variable) {
      return variable.axis >= Axis::kPreprocess || (variable.axis == Axis::kNoise && !keeps_noises);
    });
  }
  layout.rows.push_back(kPipelines);
  layout.merged.append_range(study.best_over());
  if (!keeps_noises) layout.merged.push_back(kNoises);
  return layout;
}

}  // namespace

std::vector<std::string> list_tuned_parameters(const Study& study, Cell cell) {
  std::vector<std::string> names;
  for (const ParameterChoices& parameter : study.summary(cell).choices) {
    if (parameter.is_tuned) names.push_back(parameter.name);
  }
  return {std::from_range, names | std::views::transform([&](const std::string& name) {
                             return format_parameter_name(name, names);
                           })};
}

std::optional<Table> make_tuned_values_table(const Study& study) {
  if (study.options().shows_tuned_values_in_cells) return std::nullopt;
  OverviewLayout overview = lay_out_overview(study);
  Cells& cells = overview.cells;
  std::erase_if(cells, [&](Cell cell) { return list_tuned_parameters(study, cell).empty(); });
  if (cells.empty()) return std::nullopt;
  const bool keeps_noises = do_values_depend_on_noise(study, cells);
  const TableLayout layout = adapt_overview_layout(study, overview.layout, keeps_noises);
  const std::size_t measure = study.measures().find_index(study.options().measures[0]);

  // Each entry of the pivot table is an index into `entry_cells`. Its row then becomes one row for
  // each parameter.
  Cells entry_cells;
  Table table =
      make_pivot_table(study, cells, layout, [&](const Cells& candidates) -> Table::Value {
        entry_cells.push_back(study.find_best_cell(candidates, measure));
        return {std::to_string(entry_cells.size() - 1)};
      });
  for (const Table::Row& row : std::exchange(table.rows, {})) {
    const std::size_t first_row = table.rows.size();
    for (std::size_t column = 0; column < row.values.size(); ++column) {
      if (row.values[column].mean.empty()) continue;
      const Cell cell = entry_cells[std::stoul(row.values[column].mean)];
      const std::vector<std::string> names = list_tuned_parameters(study, cell);
      const std::vector<std::string> values = list_most_frequent_values(study, cell);
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (first_row + i == table.rows.size()) {
          table.rows.push_back({row.group_heading, fmt::format("{}: {}", row.name, names[i]),
                                std::vector<Table::Value>(row.values.size())});
        }
        table.rows[first_row + i].values[column].mean = values[i];
      }
    }
  }
  table.name = "tuned-values";
  table.title = "Tuned values";
  table.stub_heading = "Method: parameter";
  const bool has_merged_noises =
      !keeps_noises && study.group_cells(cells, {kNoises}, {}).size() > 1;
  table.caption = study.caption_formatter.format_caption(
                      "The value of each parameter that tuning chose most often,", cells) +
                  fmt::format(" Tuned {}.", describe_tuning_folds(study, cells)) +
                  (has_merged_noises ? " The values are the same under every noise." : "") +
                  study.format_best_over_warning(cells) + overview.omissions;
  return table;
}

}  // namespace facelab
