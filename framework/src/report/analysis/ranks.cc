#include "report/analysis/ranks.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns nullopt if fewer than two datasets, or two pipelines, have results in all `cells`.
/// Datasets that differ only in `variants` count as one.
std::optional<Ranking> compute_ranking(const Study& study, const Cells& cells,
                                       const Variables& variants) {
  std::vector<Group> datasets = study.group_cells(cells, {kDatasets}, variants);
  const auto is_ok = [&](Cell cell) { return study.summary(cell).status == Status::kOk; };
  std::erase_if(datasets,
                [&](const Group& dataset) { return std::ranges::none_of(dataset.cells, is_ok); });
  std::vector<std::vector<double>> means;
  for (const Group& dataset : datasets) {
    std::vector<double>& row = means.emplace_back(study.manifest().pipelines.size());
    for (const Cell cell : dataset.cells)
      row[cell.pipeline] += study.get_sort_key(cell, kAccuracyIndex) *
                            static_cast<double>(row.size()) /
                            static_cast<double>(dataset.cells.size());
  }
  Ranking ranking{.description = "",
                  .first_condition = {cells[0].split_set, cells[0].noise},
                  .dataset_count = datasets.size()};
  std::vector<std::vector<double>> complete_means(means.size());
  for (std::uint32_t i = 0; i < study.manifest().pipelines.size(); ++i) {
    if (std::ranges::any_of(means,
                            [i](const std::vector<double>& row) { return std::isinf(row[i]); }))
      continue;
    ranking.pipelines.push_back(i);
    for (std::size_t j = 0; j < means.size(); ++j) complete_means[j].push_back(means[j][i]);
  }
  if (datasets.size() < 2 || ranking.pipelines.size() < 2) return std::nullopt;
  for (const Group& dataset : datasets) {
    std::ranges::copy_if(dataset.cells, std::back_inserter(ranking.cells), [&](Cell cell) {
      return std::ranges::binary_search(ranking.pipelines, cell.pipeline);
    });
  }
  ranking.test = compute_friedman_test(complete_means);
  ranking.critical_difference =
      compute_critical_difference(ranking.pipelines.size(), datasets.size(), study.options().alpha);
  return ranking;
}

}  // namespace

std::vector<Ranking> rank_pipelines(const Study& study) {
  if (study.manifest().datasets.size() < 2) return {};
  Cells cells = list_cells(study.manifest());
  std::erase_if(cells, [&](Cell cell) {
    return study.manifest().noises[cell.noise].canonical_index != cell.noise;
  });

  // Variants of a dataset, such as image sizes, are not independent, so they count as one.
  Variables variants = list_swept_variables(study.key_formatter, cells);
  std::erase_if(variants, [](const Variable& variable) {
    return variable.axis != Axis::kDataset || variable.name == "path";
  });
  const Variables conditions = variants + Variables{kProtocols, kNoises};
  std::vector<Ranking> rankings;
  Cells ranked_cells;
  for (const Group& group : study.group_cells(cells, conditions, {})) {
    std::optional<Ranking> ranking = compute_ranking(study, group.cells, variants);
    if (!ranking) continue;
    std::vector<std::string> phrases;
    for (const Variable& variable : conditions)
      phrases.push_back(study.caption_formatter.format_phrase(group.cells[0], variable, {}));
    std::erase(phrases, "");
    ranking->description = join(phrases);
    rankings.push_back(std::move(*ranking));
    std::ranges::copy(group.cells, std::back_inserter(ranked_cells));
  }
  if (ranked_cells.empty() || (rankings.size() == 1 && ranked_cells.size() == cells.size()))
    return rankings;
  if (std::optional<Ranking> overall = compute_ranking(study, cells, variants)) {
    overall->description = "all";
    overall->is_overall = true;
    rankings.push_back(std::move(*overall));
  }
  return rankings;
}

std::string format_friedman_result(const Study& study, const Ranking& ranking) {
  if (std::isnan(ranking.test.p_value)) return "Friedman's test needs three methods";
  return fmt::format("Friedman's test finds {} difference (p = {:.2g})",
                     ranking.test.p_value <= study.options().alpha ? "a" : "no",
                     ranking.test.p_value);
}

Figure make_ranks_figure(const Study& study, const Ranking& ranking) {
  Plot plot{.kind = Plot::Kind::kRanks, .x = {"Mean rank"}};
  for (std::size_t i = 0; i < ranking.pipelines.size(); ++i) {
    plot.series.push_back({study.caption_formatter.capitalize_name(
                               study.caption_formatter.format_pipeline(ranking.pipelines[i])),
                           0,
                           {{ranking.test.mean_ranks[i], 0, ranking.critical_difference}}});
  }
  std::ranges::stable_sort(plot.series, {},
                           [](const Plot::Series& series) { return series.points[0].x; });
  return {.kind = "ranks",
          .name = "critical-difference",
          .caption = fmt::format(
              "Mean ranks by accuracy over {}, {}.{} {}. A bar joins methods that do not differ "
              "significantly by Nemenyi's test "
              "at significance level {}, whose critical difference is {:.2f}.",
              pluralize(ranking.dataset_count, "dataset"),
              ranking.is_overall ? "each with its mean over all protocols and noises"
                                 : "with " + ranking.description,
              study.caption_formatter.describe_pipelines_and_samples(ranking.cells),
              format_friedman_result(study, ranking), study.options().alpha,
              ranking.critical_difference),
          .panels = {plot}};
}

}  // namespace facelab
