#include "report/analysis/robustness.h"

#include <algorithm>
#include <cmath>

#include "facelab/text.h"

namespace facelab {
namespace {

/// `points` are pairs of a level and an accuracy.
BreakingLevel find_breaking_level(std::vector<std::pair<double, double>> points,
                                  bool higher_is_milder, double clean_accuracy) {
  constexpr double kAccuracyDrop = 0.1;
  if (std::isnan(clean_accuracy)) return {.reason = "no clean result"};
  const double threshold = clean_accuracy - kAccuracyDrop;
  const auto is_below_threshold = [&](const auto& point) {
    return point.second <= threshold + 1e-12;
  };
  if (std::ranges::any_of(points, [](const auto& point) { return std::isnan(point.second); }))
    return {.reason = "a level has no result"};
  std::ranges::sort(points);
  if (higher_is_milder) std::ranges::reverse(points);
  if (is_below_threshold(points.front())) return {.reason = "reached by the mildest level"};
  const auto first_below = std::ranges::find_if(points, is_below_threshold);
  if (first_below == points.end()) return {.reason = "not reached"};
  const auto [level, accuracy] = *std::prev(first_below);
  return {std::lerp(level, first_below->first,
                    std::min(1.0, (accuracy - threshold) / (accuracy - first_below->second)))};
}

}  // namespace

double get_accuracy(const Study& study, Cell cell) {
  const Summary& summary = study.summary(cell);
  return summary.status == Status::kOk ? summary.estimates[kAccuracyIndex].mean : NAN;
}

double get_clean_accuracy(const Study& study, Cell cell) {
  const std::vector<NoiseInfo>& noises = study.manifest().noises;
  cell.noise = std::ranges::find_if(noises, &NoiseInfo::is_identity) - noises.begin();
  return cell.noise < noises.size() ? get_accuracy(study, cell) : NAN;
}

std::vector<NoiseCurve> compute_noise_curves(const Study& study) {
  std::vector<NoiseCurve> curves;
  for (const auto& [sweep_variable, conditions] : list_condition_sweeps(study)) {
    if (sweep_variable != kLevel ||
        !study.is_numeric(list_condition_cells(study, conditions), kLevel))
      continue;
    NoiseCurve& curve = curves.emplace_back(NoiseCurve{conditions, {}, {}});
    for (std::uint32_t i = 0; i < study.manifest().pipelines.size(); ++i) {
      std::vector<std::pair<double, double>> points;
      for (const auto [split_set, noise] : conditions) {
        points.emplace_back(parse_number(study.manifest().noises[noise].level).value_or(0),
                            get_accuracy(study, {split_set, noise, i}));
      }
      curve.breaking_levels.push_back(
          find_breaking_level(points, study.manifest().noises[conditions[0].noise].higher_is_milder,
                              get_clean_accuracy(study, {conditions[0].split_set, 0, i})));
      curve.areas.push_back(compute_normalized_area(std::move(points)));
    }
  }
  return curves;
}

std::optional<Table> make_areas_table(const Study& study) {
  // In the table's layout, each curve is represented by the cell of its last level.
  std::map<std::size_t, std::pair<double, bool>> areas;
  Cells cells;
  Cells curve_cells;
  for (const NoiseCurve& curve : compute_noise_curves(study)) {
    double best_area = 0;
    for (const double area : curve.areas) best_area = std::fmax(best_area, area);
    for (const Cell cell : list_condition_cells(study, std::span(curve.conditions).last(1))) {
      areas[study.results.get_cell_index(cells.emplace_back(cell))] = {
          curve.areas[cell.pipeline],
          curve.areas.size() > 1 && curve.areas[cell.pipeline] == best_area};
    }
    std::ranges::copy(list_condition_cells(study, curve.conditions),
                      std::back_inserter(curve_cells));
  }
  if (cells.empty()) return std::nullopt;
  Table table = make_pivot_table(
      study, cells, {{kPipelines}, {kDatasets, kNoises}, {kLevel}},
      [&](const Cells& entry_cells) -> Table::Value {
        const auto [area, is_best] = areas.at(study.results.get_cell_index(entry_cells[0]));
        return {.mean = std::isnan(area) ? "–" : format_decimals(100 * area), .is_best = is_best};
      });
  table.name = "areas";
  table.title = "Area under each noise curve (%)";
  table.caption = study.caption_formatter.format_caption(
                      "Mean accuracy (%) over each noise's range of levels", curve_cells) +
                  (study.manifest().pipelines.size() > 1 ? " The best result is in bold." : "");
  return table;
}

}  // namespace facelab
