#include "report/analysis/selections.h"

#include <fmt/format.h>
#include <algorithm>

#include "common/support/slug.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxListedFeatureCount = 20;
constexpr std::size_t kMaxSelectionTableCount = 4;

Table make_selection_table(const Study& study, Cell cell, const SelectionCounts& selections) {
  const TestCondition condition{cell.split_set, cell.noise};
  Table table{
      .name = slugify("selected features " + study.key_formatter.format_pipeline(cell.pipeline)),
      .title = fmt::format("Features selected by {}: {}",
                           study.caption_formatter.format_pipeline(cell.pipeline),
                           study.caption_formatter.format_condition(condition)),
      .caption = study.caption_formatter.format_caption(
          fmt::format("Features most frequently selected by {}, in {} training sets",
                      study.caption_formatter.format_pipeline(cell.pipeline),
                      selections.split_count),
          Cells{cell}),
      .stub_heading = "Feature",
      .header_rows = {{"Times selected", "Frequency (%)"}}};
  for (const auto& [name, count] :
       std::span(selections.counts)
           .first(std::min(kMaxListedFeatureCount, selections.counts.size()))) {
    table.rows.push_back({"",
                          name,
                          {{std::to_string(count)},
                           {format_decimals(100.0 * static_cast<double>(count) /
                                            static_cast<double>(selections.split_count))}}});
  }
  return table;
}

}  // namespace

SelectionCounts count_selections(const DatasetInfo& dataset, const std::vector<Repeat>& repeats) {
  SelectionCounts selections;
  std::map<std::uint32_t, std::size_t> counts;
  for (const Repeat& repeat : repeats) {
    for (const SplitResult& fold : repeat.folds) {
      const auto selected = fold.record.arrays.get(record_arrays::kSelectedFeatures);
      selections.split_count += selected.empty() ? 0 : 1;
      for (const std::uint32_t feature : selected) ++counts[feature];
    }
  }
  for (const auto& [feature, count] : counts) {
    selections.counts.emplace_back(feature < dataset.feature_names.size()
                                       ? dataset.feature_names[feature]
                                       : std::to_string(feature + 1),
                                   count);
  }
  std::ranges::stable_sort(selections.counts, std::greater(),
                           &std::pair<std::string, std::size_t>::second);
  return selections;
}

std::vector<Table> make_selection_tables(const Study& study) {
  std::vector<Table> tables;
  std::set<const DatasetInfo*> visited_datasets;
  for (const TestCondition condition : study.results.list_conditions()) {
    const DatasetInfo& dataset = study.results.get_dataset(condition.split_set);
    if (dataset.is_image || !visited_datasets.insert(&dataset).second) continue;
    std::vector<SelectionCounts> listed_selections;
    for (const Cell cell : list_condition_cells(study, {&condition, 1})) {
      SelectionCounts selections = count_selections(dataset, study.results.load_repeats(cell));
      if (selections.counts.empty() ||
          std::ranges::contains(listed_selections, selections.counts, &SelectionCounts::counts))
        continue;
      tables.push_back(
          make_selection_table(study, cell, listed_selections.emplace_back(std::move(selections))));
      if (listed_selections.size() == kMaxSelectionTableCount) break;
    }
  }
  return tables;
}

}  // namespace facelab
