#include "report/analysis/corruption_summary.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "report/analysis/robustness.h"

namespace facelab {
namespace {

/// Returns the indices in Manifest::noises of each noise's distinct levels that change the samples.
std::vector<IndexList> group_noise_levels(const Study& study) {
  std::vector<IndexList> groups;
  std::map<std::string, std::size_t> group_indices;
  const std::vector<NoiseInfo>& noises = study.manifest().noises;
  for (std::uint32_t i = 0; i < noises.size(); ++i) {
    if (noises[i].is_identity()) continue;
    const auto [entry, is_new] = group_indices.emplace(
        study.key_formatter.format_value({0, i, 0}, kNoises, {kLevel}), groups.size());
    IndexList& levels = is_new ? groups.emplace_back() : groups[entry->second];
    if (!std::ranges::contains(levels, noises[i].canonical_index))
      levels.push_back(noises[i].canonical_index);
  }
  // Level 0 is not the identity if another step of a chain is active.
  for (IndexList& levels : groups) {
    if (levels.size() > 1)
      std::erase_if(levels, [&](std::uint32_t i) { return noises[i].level == "0"; });
  }
  return groups;
}

double compute_mean_error(const Study& study, Cell cell, const IndexList& levels) {
  double sum = 0;
  for (const std::uint32_t noise : levels)
    sum += 1 - get_accuracy(study, {cell.split_set, noise, cell.pipeline});
  return sum / static_cast<double>(levels.size());
}

CorruptionSummary summarize_corruptions(const Study& study, Cell cell,
                                        const std::vector<IndexList>& noises,
                                        std::optional<std::uint32_t> reference) {
  CorruptionSummary summary{cell, {}};
  double error_sum = 0;
  double ratio_sum = 0;
  for (const IndexList& levels : noises) {
    const double error = compute_mean_error(study, cell, levels);
    if (std::isnan(error)) {
      ++summary.missing_count;
      continue;
    }
    ++summary.covered_count;
    for (const std::uint32_t noise : levels)
      summary.covered_cells.push_back({cell.split_set, noise, cell.pipeline});
    error_sum += error;
    const double reference_error =
        reference ? compute_mean_error(study, {cell.split_set, 0, *reference}, levels) : 0;
    ratio_sum += reference_error > 0 ? error / reference_error : NAN;
  }
  summary.clean_error = 1 - get_clean_accuracy(study, cell);
  if (summary.covered_count > 0) {
    summary.mean_error = error_sum / static_cast<double>(summary.covered_count);
    summary.mean_error_ratio = ratio_sum / static_cast<double>(summary.covered_count);
  }
  return summary;
}

/// Returns a row of `fractions` in percent, with the lowest marked.
Table::Row make_error_row(std::string name, const std::vector<double>& fractions) {
  const double lowest = std::ranges::fold_left(fractions, std::numeric_limits<double>::infinity(),
                                               [](double a, double b) { return std::fmin(a, b); });
  Table::Row row{"", std::move(name), {}};
  for (const double fraction : fractions) {
    row.values.push_back({.mean = std::isnan(fraction) ? "–" : format_decimals(100 * fraction),
                          .is_best = fractions.size() > 1 && fraction <= lowest + 1e-12});
  }
  return row;
}

/// `summaries` are those of every pipeline under one dataset and protocol.
Table make_corruption_table(const Study& study, std::span<const CorruptionSummary> summaries,
                            const std::vector<IndexList>& noises) {
  Table table{.name = "corruption-errors",
              .title = "Error under each noise (%)",
              .caption = "",
              .stub_heading = "Noise",
              .header_rows = {{}}};
  const auto list_fractions = [&](const auto& get_fraction) {
    return std::vector(std::from_range, summaries | std::views::transform(get_fraction));
  };
  const bool are_comparable = std::ranges::all_of(summaries, [&](const CorruptionSummary& summary) {
    return std::ranges::equal(summary.covered_cells, summaries[0].covered_cells, {}, &Cell::noise,
                              &Cell::noise);
  });
  // Returns false, and adds nothing, if no pipeline has a value.
  const auto add_summary_row = [&](const std::string& name, const auto& get_fraction) {
    const std::vector<double> fractions = list_fractions(get_fraction);
    if (std::ranges::all_of(fractions, [](double value) { return std::isnan(value); }))
      return false;
    for (Table::Value& value : table.rows.emplace_back(make_error_row(name, fractions)).values)
      value.is_best &= are_comparable;
    return true;
  };
  Cells cells;
  std::vector<std::string> coverages;
  for (const CorruptionSummary& summary : summaries) {
    const std::string name = study.caption_formatter.format_pipeline(summary.cell.pipeline);
    table.header_rows[0].push_back(study.caption_formatter.capitalize_name(name));
    cells.append_range(summary.covered_cells);
    if (summary.missing_count > 0)
      coverages.push_back(fmt::format("{} for {}", summary.covered_count, name));
  }
  if (cells.empty()) return {};

  add_summary_row("Clean", &CorruptionSummary::clean_error);
  for (const IndexList& levels : noises) {
    table.rows.push_back(
        make_error_row(study.caption_formatter.capitalize_name(study.caption_formatter.format_name(
                           {0, levels[0], 0}, kNoises, {kLevel, kApplyTo})),
                       list_fractions([&](const CorruptionSummary& summary) {
                         return compute_mean_error(study, summary.cell, levels);
                       })));
  }
  add_summary_row("Mean", &CorruptionSummary::mean_error);
  add_summary_row("Mean less clean", [](const CorruptionSummary& summary) {
    return summary.mean_error - summary.clean_error;
  });
  const bool has_ratios = add_summary_row("mCE", &CorruptionSummary::mean_error_ratio);
  table.caption = study.caption_formatter.format_caption(
      "Error (%), averaged over each noise's levels,", cells);
  if (!coverages.empty()) {
    table.caption += fmt::format(" The means cover only some of the {} noises: {}.", noises.size(),
                                 format_list(coverages, " and ", coverages.size()));
  }
  if (has_ratios) {
    table.caption += fmt::format(
        " mCE is the mean ratio of each noise's error to that of {}.",
        study.caption_formatter.format_pipeline(study.key_formatter.find_reference().value_or(0)));
  }
  if (summaries.size() > 1) table.caption += " The best result is in bold.";
  return table;
}

std::vector<CorruptionSummary> summarize_pipelines(const Study& study,
                                                   const std::vector<IndexList>& noises) {
  if (noises.empty()) return {};
  const std::optional<std::uint32_t> reference = study.key_formatter.find_reference();
  std::vector<CorruptionSummary> summaries;
  for (std::uint32_t split_set = 0; split_set < study.manifest().split_sets.size(); ++split_set) {
    for (std::uint32_t pipeline = 0; pipeline < study.manifest().pipelines.size(); ++pipeline)
      summaries.push_back(
          summarize_corruptions(study, {split_set, 0, pipeline}, noises, reference));
  }
  return summaries;
}

}  // namespace

std::vector<CorruptionSummary> compute_corruption_summaries(const Study& study) {
  return summarize_pipelines(study, group_noise_levels(study));
}

std::vector<Table> make_corruption_tables(const Study& study) {
  const std::vector<IndexList> all_noises = group_noise_levels(study);
  if (all_noises.size() < 2 || std::ranges::max(all_noises, {}, &IndexList::size).size() < 2)
    return {};
  const bool is_side_swept = std::ranges::any_of(all_noises, [&](const IndexList& levels) {
    return study.key_formatter.find_value({0, levels[0], 0}, kApplyTo).has_value();
  });
  std::map<std::string, std::vector<IndexList>> noises_by_side;
  for (const IndexList& levels : all_noises) {
    noises_by_side[is_side_swept ? get_corrupted_side(study.manifest().noises[levels[0]]) : ""]
        .push_back(levels);
  }
  std::vector<Table> tables;
  for (const auto& [side, noises] : noises_by_side) {
    const std::vector<CorruptionSummary> summaries = summarize_pipelines(study, noises);
    for (const auto pipelines :
         std::span(summaries) | std::views::chunk(study.manifest().pipelines.size())) {
      Table table = make_corruption_table(study, pipelines, noises);
      if (table.rows.empty()) continue;
      if (!side.empty()) {
        table.name += "-" + side;
        table.title += ", with apply_to: " + side;
      }
      tables.push_back(std::move(table));
    }
  }
  return tables;
}

}  // namespace facelab
