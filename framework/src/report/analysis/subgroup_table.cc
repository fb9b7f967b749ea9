#include "report/analysis/subgroup_table.h"

#include <fmt/format.h>
#include <algorithm>

#include "common/support/slug.h"
#include "facelab/text.h"
#include "report/analysis/overview.h"

namespace facelab {
namespace {

/// Appends a row for each subgroup of `cell`, and one for the ratios. Adds their `notes`.
void add_subgroup_rows(const Study& study, const Breakdown& breakdown, Cell cell,
                       const std::vector<Breakdown::Subgroup>& subgroups, Table& table,
                       std::set<std::string>& notes) {
  std::string heading = study.caption_formatter.capitalize_name(
      study.caption_formatter.format_pipeline(cell.pipeline));
  if (study.manifest().cell_count() > study.manifest().pipelines.size())
    heading += ": " + study.caption_formatter.format_condition(breakdown.condition);
  for (const Breakdown::Subgroup& subgroup : subgroups) {
    Table::Row& row = table.rows.emplace_back(
        Table::Row{heading, subgroup.value.empty() ? "(missing)" : subgroup.value, {}});
    for (std::size_t k = 0; k < breakdown.measures.size(); ++k) {
      const auto& [trial_count, event_count, estimate, interval, estimate_notes] =
          subgroup.estimates[k];
      notes.insert_range(estimate_notes);
      const auto format_number = [&](double value) {
        return study.format_measure(value, cell, breakdown.measures[k]);
      };
      row.values.push_back({event_count ? fmt::format("{}/{}", *event_count, trial_count)
                                        : std::to_string(trial_count)});
      row.values.push_back({std::isnan(estimate.mean) ? "–" : format_number(estimate.mean)});
      row.values.push_back({std::isnan(interval.low)
                                ? "–"
                                : fmt::format("[{}, {}]", format_number(interval.low),
                                              format_number(interval.high))});
    }
  }
  Table::Row& row = table.rows.emplace_back(Table::Row{heading, "Worst / best", {}});
  for (std::size_t k = 0; k < breakdown.measures.size(); ++k) {
    const double ratio =
        Breakdown::compute_worst_to_best(subgroups, k, study.measures()[breakdown.measures[k]]);
    row.values.insert(row.values.end(),
                      {{}, {std::isnan(ratio) ? "–" : format_decimals(ratio, 2)}, {}});
  }
}

std::string describe_subgroup_table(const Study& study, const std::string& attribute,
                                    const std::vector<std::size_t>& measures, const Cells& cells) {
  std::vector<std::string> notes = {
      study.caption_formatter.format_caption("Results for each " + attribute, cells),
      "A count is the number of trials, after the numerator of a proportion, summed over the "
      "repeats.",
      "Worst / best is the ratio of the worst value to the best, unless the best is 0."};
  if (std::ranges::any_of(cells, [&](Cell cell) {
        return study.manifest().split_sets[cell.split_set].has_pairs();
      })) {
    notes.push_back(fmt::format(
        "A pair has the {} of its second image, and all values share the thresholds.", attribute));
  }
  for (const std::size_t measure : measures) {
    if (study.measures()[measure].list_outcomes == nullptr) continue;
    for (const Cell cell : cells) append_notes(study.summary(cell), measure, notes);
  }
  const std::string warning = study.format_best_over_warning(cells);
  return join(notes, " ") + warning + (warning.empty() ? "" : " It is the best in accuracy.");
}

}  // namespace

std::vector<Table> make_subgroup_tables(const Study& study,
                                        const std::vector<Breakdown>& breakdowns) {
  constexpr std::size_t kMaxRowCount = 1000;
  if (breakdowns.empty()) return {};
  std::set<std::size_t> selected_cells;
  for (const Cell cell : filter_overview_cells(study.key_formatter))
    selected_cells.insert(study.results.get_cell_index(cell));
  const std::vector<std::size_t>& measures = breakdowns[0].measures;
  std::vector<Table> tables;
  for (const std::string& attribute : study.options().by) {
    Table table{.name = slugify("measures by " + attribute),
                .title = "Measures by " + attribute,
                .caption = "",
                .stub_heading = capitalize(attribute),
                .header_rows = {{}, {}}};
    for (const std::size_t measure : measures) {
      table.header_rows[0].insert(table.header_rows[0].end(), 3,
                                  format_measure_heading(study.measures()[measure]));
      table.header_rows[1].insert(
          table.header_rows[1].end(),
          {"Count", "Value", fmt::format("{:g}% interval", 100 * (1 - study.options().alpha))});
    }
    Cells cells;
    std::size_t omitted_count = 0;
    std::set<std::string> notes;
    for (const Breakdown& breakdown : breakdowns) {
      if (breakdown.attribute != attribute) continue;
      for (const auto& [cell, subgroups] : breakdown.cells) {
        if (!selected_cells.contains(study.results.get_cell_index(cell))) continue;
        if (table.rows.size() >= kMaxRowCount) {
          ++omitted_count;
          continue;
        }
        add_subgroup_rows(study, breakdown, cells.emplace_back(cell), subgroups, table, notes);
      }
    }
    if (cells.empty()) continue;
    table.caption = describe_subgroup_table(study, attribute, measures, cells);
    for (const std::string& note : notes) table.caption += " " + note;
    if (omitted_count > 0) {
      table.caption += fmt::format(" Not shown: the last {}, which measures_by.csv has.",
                                   pluralize(omitted_count, "cell"));
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace facelab
