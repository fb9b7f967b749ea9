#include "report/analysis/contents.h"

#include <fmt/format.h>
#include <algorithm>

#include "facelab/text.h"
#include "report/analysis/corruption_summary.h"
#include "report/analysis/noise_sheet.h"
#include "report/analysis/overview.h"
#include "report/analysis/robustness.h"
#include "report/analysis/selections.h"
#include "report/analysis/subgroup_table.h"
#include "report/analysis/tuned_values.h"

namespace facelab {
namespace {

constexpr std::size_t kDefaultMaxFigureCount = 25;
constexpr std::size_t kMaxFigureCountPerKind = 60;
constexpr std::size_t kMaxTableCount = 200;

template <class Item>
void make_names_unique(std::vector<Item>& items) {
  std::set<std::string> used_names;
  for (Item& item : items) {
    const std::string base_name = item.name;
    for (int i = 2; !used_names.insert(item.name).second; ++i)
      item.name = fmt::format("{}-{}", base_name, i);
  }
}

template <class Item>
void append_items(std::vector<Item> new_items, std::vector<Item>& items) {
  std::ranges::move(new_items, std::back_inserter(items));
}

/// Returns `overview` for the first measure, and `overview-<measure>` for the others.
std::string format_overview_name(const Study& study, const std::string& measure) {
  return measure == study.options().measures[0] ? "overview" : "overview-" + measure;
}

/// Whether `condition` gets detail figures. By default, these are each dataset's first condition
/// and each that differs from its predecessor by having unenrolled probes, or in having pairs.
bool has_detail_figures(const Manifest& manifest, TestCondition condition) {
  const auto has_unenrolled_probes = [&](std::size_t split_set) {
    const std::vector<Split>& splits = manifest.split_sets[split_set].splits;
    return !splits.empty() && !splits[0].unenrolled.empty();
  };
  const auto has_pairs = [&](std::size_t split_set) {
    return manifest.split_sets[split_set].has_pairs();
  };
  return manifest.report.details_for_all_conditions ||
         (condition.noise == 0 &&
          (manifest.is_first_of_dataset(condition.split_set) ||
           has_pairs(condition.split_set) != has_pairs(condition.split_set - 1) ||
           (has_unenrolled_probes(condition.split_set) &&
            !has_unenrolled_probes(condition.split_set - 1))));
}

std::vector<Figure> make_candidate_figures(const Study& study, const Analyses& analyses) {
  const auto& [rankings, breakdowns, worst_cases] = analyses;
  const ReportOptions& options = study.options();
  std::vector<Figure> figures;
  for (const std::string& measure : options.measures) {
    figures.push_back(make_overview_figure(study, study.measures().find_index(measure)));
    figures.back().name = format_overview_name(study, measure);
    if (std::ranges::all_of(figures.back().panels,
                            [](const Plot& plot) { return plot.series.empty(); }))
      figures.pop_back();
  }
  append_items(make_worst_case_figures(study, worst_cases), figures);
  append_items(make_noise_sheets(study), figures);
  if (!rankings.empty() && rankings.back().pipelines.size() <= 2 * kMaxSeriesCount)
    figures.push_back(make_ranks_figure(study, rankings.back()));
  for (const Breakdown& breakdown : breakdowns) {
    if (has_detail_figures(study.manifest(), breakdown.condition))
      figures.push_back(make_breakdown_figure(study, breakdown));
  }
  for (const auto& [kind, make_figures] : {std::pair(std::string("heat-maps"), &make_heat_maps),
                                           std::pair(std::string("curves"), &make_curve_figures)}) {
    for (const std::string& measure : options.measures) {
      if (options.includes_figure(kind))
        append_items(make_figures(study, study.measures().find_index(measure)), figures);
    }
  }
  std::size_t detailed_condition_count = 0;
  for (const TestCondition condition : study.results.list_conditions()) {
    if (has_detail_figures(study.manifest(), condition) &&
        ++detailed_condition_count <= kMaxFigureCountPerKind)
      append_items(make_detail_figures(study, condition), figures);
  }
  std::erase_if(figures,
                [&](const Figure& figure) { return !options.includes_figure(figure.kind); });
  return figures;
}

}  // namespace

std::vector<Figure> choose_figures(const Study& study, const Analyses& analyses,
                                   std::vector<std::string>& notes) {
  const std::vector<Figure> candidates = make_candidate_figures(study, analyses);
  const bool is_explicit_request =
      !study.options().figures.empty() || study.options().details_for_all_conditions;
  std::vector<Figure> selected;
  std::vector<std::string> seen_kinds;
  std::vector<std::string> omitted_kinds;
  for (const Figure& first : candidates) {
    if (std::ranges::contains(seen_kinds, first.kind)) continue;
    seen_kinds.push_back(first.kind);
    const auto count =
        static_cast<std::size_t>(std::ranges::count(candidates, first.kind, &Figure::kind));
    if (!is_explicit_request && selected.size() + count > kDefaultMaxFigureCount) {
      omitted_kinds.push_back(first.kind);
      continue;
    }
    const std::size_t end = selected.size() + kMaxFigureCountPerKind;
    std::ranges::copy_if(candidates, std::back_inserter(selected), [&](const Figure& figure) {
      return figure.kind == first.kind && selected.size() < end;
    });
    if (count > kMaxFigureCountPerKind)
      notes.push_back(fmt::format("Only the first {} of {} figures of type '{}' are drawn.",
                                  kMaxFigureCountPerKind, count, first.kind));
  }
  if (!omitted_kinds.empty()) {
    notes.push_back(
        fmt::format("Some figure types are omitted because the report would have too many figures. "
                    "To draw them, add report: {{figures: "
                    "[overview, {}]}} and run again.",
                    join(omitted_kinds)));
  }
  make_names_unique(selected);
  return selected;
}

std::vector<Table> choose_tables(const Study& study, const Analyses& analyses,
                                 std::vector<std::string>& notes) {
  std::vector<Table> tables;
  for (const std::string& measure : study.options().measures) {
    tables.push_back(make_overview_table(study, study.measures().find_index(measure)));
    tables.back().name = format_overview_name(study, measure);
  }
  if (std::optional<Table> tuned_values = make_tuned_values_table(study))
    tables.push_back(std::move(*tuned_values));
  if (!analyses.worst_cases.empty())
    tables.push_back(make_worst_case_table(study, analyses.worst_cases));
  append_items(make_corruption_tables(study), tables);
  if (std::optional<Table> areas = make_areas_table(study)) tables.push_back(std::move(*areas));
  if (std::optional<Table> table = make_permutation_table(study))
    tables.push_back(std::move(*table));
  tables.push_back(make_times_table(study));
  append_items(make_selection_tables(study), tables);
  append_items(make_subgroup_tables(study, analyses.breakdowns), tables);
  for (const Breakdown& breakdown : analyses.breakdowns)
    tables.push_back(make_breakdown_table(study, breakdown));
  for (const std::string& measure : study.options().measures)
    append_items(make_sweep_tables(study, study.measures().find_index(measure)), tables);
  if (tables.size() > kMaxTableCount) {
    notes.push_back(
        fmt::format("Only the first {} of {} tables are written.", kMaxTableCount, tables.size()));
    tables.resize(kMaxTableCount);
  }
  make_names_unique(tables);
  return tables;
}

}  // namespace facelab
