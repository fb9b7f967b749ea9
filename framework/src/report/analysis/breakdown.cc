#include "report/analysis/breakdown.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "common/support/slug.h"
#include "facelab/text.h"
#include "report/analysis/figures.h"

namespace facelab {
namespace {

std::vector<std::size_t> list_breakdown_measures(const Study& study) {
  const Manifest& manifest = study.manifest();
  std::vector<std::string> names = manifest.report.measures;
  if (std::ranges::any_of(manifest.split_sets, &SplitSet::has_pairs))
    names.insert(names.end(), {"fmr", "fnmr"});
  std::vector<std::size_t> measures = {kAccuracyIndex};
  for (const std::string& name : names) {
    const std::size_t measure = study.measures().find_index(name);
    if (study.measures()[measure].unit != MeasureDefinition::Unit::kCount &&
        !std::ranges::contains(measures, measure))
      measures.push_back(measure);
  }
  return measures;
}

std::vector<Breakdown::Subgroup> compute_subgroups(const Study& study, Cell cell,
                                                   const Attribute& attribute,
                                                   const std::vector<std::size_t>& measures) {
  std::vector<std::size_t> unscored_counts(attribute.values.size());
  const SplitSet& split_set = study.manifest().split_sets[cell.split_set];
  for (const auto* splits : {&split_set.splits, &split_set.unscored_splits}) {
    for (const Split& split : *splits) {
      for (const std::uint32_t sample : split.unscored_duplicates)
        ++unscored_counts[attribute.value_indices[sample]];
    }
  }
  std::vector<MeasureDefinition> definitions;
  for (const std::size_t measure : measures) definitions.push_back(study.measures()[measure]);
  std::vector<std::vector<SubgroupEstimate>> estimates = estimate_subgroups(
      split_set, study.results.get_dataset(cell.split_set), study.results.load_repeats(cell),
      attribute, definitions, study.options().alpha);
  std::vector<Breakdown::Subgroup> subgroups;
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    if (estimates[k][0].trial_count == 0) continue;
    for (SubgroupEstimate& measure : estimates[k]) {
      if (measure.estimate.standard_deviation == 0 && !study.results.is_resampled(cell.split_set))
        measure.estimate.standard_deviation = NAN;
    }
    subgroups.push_back({attribute.values[k], unscored_counts[k], std::move(estimates[k])});
  }
  return subgroups;
}

std::string format_breakdown_name(const Study& study, const Breakdown& breakdown) {
  return slugify(fmt::format("accuracy by {} {}", breakdown.attribute,
                             study.key_formatter.format_condition(breakdown.condition)));
}

std::string format_breakdown_caption(const Study& study, const Breakdown& breakdown,
                                     const char* unit) {
  Cells cells;
  for (const auto& [cell, subgroups] : breakdown.cells) cells.push_back(cell);
  return study.caption_formatter.format_caption(
             fmt::format("Accuracy{} for each {}", unit, breakdown.attribute), cells) +
         study.format_best_over_warning(cells);
}

}  // namespace

double Breakdown::compute_worst_to_best(const std::vector<Subgroup>& subgroups,
                                        std::size_t position, const MeasureDefinition& measure) {
  std::vector<double> means;
  for (const Subgroup& subgroup : subgroups) {
    if (const double mean = subgroup.estimates[position].estimate.mean;
        !std::isnan(mean) && !subgroup.value.empty())
      means.push_back(mean);
  }
  if (means.size() < 2) return NAN;
  auto [worst, best] = std::ranges::minmax(means);
  if (measure.direction == MeasureDefinition::Direction::kLowerIsBetter) std::swap(worst, best);
  return best > 0 ? worst / best : NAN;
}

std::vector<Breakdown> compute_breakdowns(const Study& study) {
  std::vector<Breakdown> breakdowns;
  for (const std::string& name : study.options().by) {
    for (const TestCondition condition : study.results.list_conditions()) {
      const DatasetInfo& dataset = study.results.get_dataset(condition.split_set);
      const auto found = std::ranges::find(dataset.attributes, name, &Attribute::name);
      if (found == dataset.attributes.end() && name != "class") continue;
      const Attribute attribute =
          name == "class" ? Attribute{name, dataset.classes, dataset.labels} : *found;
      Breakdown breakdown{name, condition, list_breakdown_measures(study)};
      for (const Group& row : study.group_cells(list_condition_cells(study, {&condition, 1}),
                                                {kPipelines}, study.best_over())) {
        const Cell cell = study.find_best_cell(row.cells, kAccuracyIndex);
        if (study.summary(cell).status == Status::kOk)
          breakdown.cells.emplace_back(
              cell, compute_subgroups(study, cell, attribute, breakdown.measures));
      }
      if (!breakdown.cells.empty()) breakdowns.push_back(std::move(breakdown));
    }
  }
  return breakdowns;
}

Table make_breakdown_table(const Study& study, const Breakdown& breakdown) {
  Table table{.name = format_breakdown_name(study, breakdown),
              .title = fmt::format("Accuracy (%) by {}: {}", breakdown.attribute,
                                   study.caption_formatter.format_condition(breakdown.condition)),
              .caption = format_breakdown_caption(study, breakdown, " (%)"),
              .header_rows = {{}, {}}};
  std::vector<double> best_means(breakdown.cells[0].second.size());
  for (const auto& [cell, subgroups] : breakdown.cells) {
    for (std::size_t k = 0; k < subgroups.size(); ++k)
      best_means[k] = std::max(best_means[k], subgroups[k].accuracy().mean);
  }
  for (const Breakdown::Subgroup& subgroup : breakdown.cells[0].second) {
    table.header_rows[0].push_back(capitalize(breakdown.attribute));
    table.header_rows[1].push_back(subgroup.value);
  }
  bool has_deviation = false;
  for (const auto& [cell, subgroups] : breakdown.cells) {
    Table::Row& row = table.rows.emplace_back(
        Table::Row{"",
                   study.caption_formatter.capitalize_name(
                       study.caption_formatter.format_pipeline(cell.pipeline)),
                   {}});
    for (std::size_t k = 0; k < subgroups.size(); ++k) {
      const auto [mean, standard_deviation] = subgroups[k].accuracy();
      has_deviation |= !std::isnan(standard_deviation);
      row.values.push_back({format_decimals(100 * mean), format_decimals(100 * standard_deviation),
                            breakdown.cells.size() > 1 && mean > best_means[k] - 1e-12});
    }
  }
  if (has_deviation) table.caption += " Mean ± standard deviation.";
  if (breakdown.cells.size() > 1) table.caption += " The best result is in bold.";
  return table;
}

Figure make_breakdown_figure(const Study& study, const Breakdown& breakdown) {
  Plot plot{.kind = Plot::Kind::kScatter,
            .x = {capitalize(breakdown.attribute)},
            .y = {.label = "Accuracy (%)", .is_percentage = true}};
  for (const Breakdown::Subgroup& subgroup : breakdown.cells[0].second)
    plot.x.categories.push_back(subgroup.value);
  const bool is_ordered = std::ranges::all_of(
      plot.x.categories, [](const std::string& value) { return parse_number(value).has_value(); });
  if (is_ordered) plot.kind = Plot::Kind::kLines;
  const std::size_t count = std::min(breakdown.cells.size(), kMaxSeriesCount);
  for (const auto& [cell, subgroups] : std::span(breakdown.cells).first(count)) {
    // Unconnected points are offset horizontally, so that the pipelines do not overlap.
    const double offset =
        is_ordered
            ? 0
            : 0.6 * ((static_cast<double>(plot.series.size()) + 0.5) / static_cast<double>(count) -
                     0.5);
    Plot::Series& series = plot.series.emplace_back(
        Plot::Series{study.caption_formatter.capitalize_name(
                         study.caption_formatter.format_pipeline(cell.pipeline)),
                     study.key_formatter.get_style_index(cell.pipeline)});
    for (const Breakdown::Subgroup& subgroup : subgroups) {
      series.points.push_back({static_cast<double>(series.points.size()) + offset,
                               100 * subgroup.accuracy().mean,
                               100 * subgroup.accuracy().standard_deviation});
    }
  }
  Figure figure{.kind = "by",
                .name = format_breakdown_name(study, breakdown),
                .panels = {plot},
                .is_wide = plot.x.categories.size() > 12};
  figure.caption = format_breakdown_caption(study, breakdown, "") +
                   format_curve_notes(study, figure, {}, kPipelines, kAccuracyIndex);
  return figure;
}

}  // namespace facelab
