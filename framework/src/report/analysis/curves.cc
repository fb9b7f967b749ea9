#include "common/support/slug.h"
#include "facelab/text.h"
#include "report/analysis/figures.h"
#include "report/analysis/tables.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace facelab {
namespace {

Plot::AxisSpec make_measure_axis(const MeasureDefinition& measure) {
  return {.label = format_measure_heading(measure), .is_percentage = measure.is_fraction()};
}

Plot::Point make_point(const Study& study, Cell cell, std::size_t measure, double x) {
  const Summary& summary = study.summary(cell);
  const double scale = study.measures()[measure].is_fraction() ? 100 : 1;
  const double mean = summary.estimates[measure].mean;
  if (!std::isfinite(mean)) return {x, NAN};  // No axis can show an infinite loss.
  return {x, scale * mean, scale * summary.get_spread(measure)};
}

Plot::AxisSpec make_sweep_axis(const std::string& label, const std::vector<std::string>& values) {
  Plot::AxisSpec x{label};
  std::set<double> numbers;
  for (const std::string& value : values) {
    if (const auto number = parse_number(value)) numbers.insert(*number);
  }
  if (numbers.size() < values.size()) {
    x.categories = values;
  } else if (*numbers.begin() > 0 && *numbers.rbegin() >= 100 * *numbers.begin() &&
             *std::next(numbers.begin(), static_cast<long>(numbers.size() - 1) / 2) <=
                 *numbers.rbegin() / 5) {
    x.scale = Plot::Scale::kLogarithmic;
  }
  return x;
}

Plot plot_dots(const Study& study, const Cells& cells, std::size_t measure) {
  constexpr std::size_t kMaxRowCount = 40;
  Plot plot{.kind = Plot::Kind::kDots, .x = make_measure_axis(study.measures()[measure])};
  for (const Group& row : study.group_cells(cells, {kPipelines}, study.best_over())) {
    if (plot.y.categories.size() == kMaxRowCount) break;
    const Cell cell = study.find_best_cell(row.cells, measure);
    const auto [row_position, mean, standard_deviation] =
        make_point(study, cell, measure, static_cast<double>(plot.y.categories.size()));
    plot.y.categories.push_back(study.caption_formatter.capitalize_name(
        study.caption_formatter.format_pipeline(cell.pipeline, study.best_over())));
    if (!std::isnan(mean))
      plot.series.push_back({"",
                             study.key_formatter.get_style_index(row.cells[0].pipeline),
                             {{mean, row_position, standard_deviation}}});
  }
  return plot;
}

Cells list_cells_with_values(const Study& study, std::size_t measure) {
  Cells cells = list_cells(study.manifest());
  std::erase_if(cells,
                [&](Cell cell) { return std::isnan(study.summary(cell).estimates[measure].mean); });
  return cells;
}

Cells filter_swept_cells(const Study& study, Cells cells, const Variable& variable) {
  std::erase_if(cells, [&](Cell cell) { return !study.key_formatter.find_value(cell, variable); });
  return cells;
}

/// A figure has no equivalent of a table's ‡, so its caption names the pipelines that lack repeats.
std::string describe_missing_repeats(const Study& study, const Cells& cells) {
  std::vector<std::string> names;
  for (const Cell cell : cells) {
    const Summary& summary = study.summary(cell);
    if (summary.status != Status::kOk && summary.ok_repeat_count > 0)
      names.push_back(study.caption_formatter.format_pipeline(cell.pipeline));
  }
  return names.empty() ? ""
                       : fmt::format(" Some repeats of {} gave no result.", format_list(names));
}

/// A rate on pairs means nothing without its threshold, which its notes give.
std::string describe_thresholds(const Study& study, const Cells& cells, std::size_t measure) {
  if (study.measures()[measure].scope != MeasureDefinition::Scope::kPairs) return "";
  std::vector<std::string> notes = {""};
  for (const Cell cell : cells) append_notes(study.summary(cell), measure, notes);
  return join(notes, " ");
}

std::string get_parameter_key(const Study& study, Cell cell, const Variable& variable) {
  return variable == kLevel ? study.manifest().noises[cell.noise].level_name : variable.name;
}

void add_curve_figures(const Study& study, const Cells& cells, const Variable& x,
                       std::size_t measure, std::vector<Figure>& figures) {
  const Cell first = cells[0];
  const std::string axis_suffix = x.name.empty() ? "" : "by " + get_parameter_key(study, first, x);
  const Plot full_plot = plot_measure(study, cells, x, measure);
  const std::size_t series_per_figure = x.name.empty() ? full_plot.series.size() : kMaxSeriesCount;
  for (std::size_t begin = 0; begin < full_plot.series.size(); begin += series_per_figure) {
    Figure figure{.kind = "curves", .panels = {full_plot}};
    figure.name = slugify(
        fmt::format("{} {} {}", study.measures()[measure].name, axis_suffix,
                    study.key_formatter.format_condition({first.split_set, first.noise}, {x})));
    const auto figure_series =
        std::span(full_plot.series)
            .subspan(begin, std::min(series_per_figure, full_plot.series.size() - begin));
    figure.panels[0].series.assign(figure_series.begin(), figure_series.end());
    figure.caption =
        study.caption_formatter.format_caption(study.measures()[measure].title, cells) +
        format_curve_notes(study, figure, cells, x, measure);
    figures.push_back(std::move(figure));
  }
}

Plot plot_heat_map(const Study& study, const Cells& cells, const Variables& axes,
                   const std::array<std::vector<std::string>, 2>& values, std::size_t measure) {
  Plot plot{
      .kind = Plot::Kind::kHeatMap,
      .x = {.label = study.caption_formatter.format_heading(cells[0], axes[0]),
            .categories = values[0]},
      .y = {.label = study.caption_formatter.format_heading(cells[0], axes[1]),
            .categories = values[1]},
      .colorbar_label = format_measure_heading(study.measures()[measure]),
      .series = {{""}},
      .decimal_count = study.measures()[measure].unit == MeasureDefinition::Unit::kNumber ? 2 : 1};
  for (Plot::AxisSpec* axis : {&plot.x, &plot.y}) {
    for (std::string& name : axis->categories) name = capitalize(format_identifier(name));
  }
  for (const Cell cell : cells) {
    const auto find_position = [&](std::size_t i) {
      return static_cast<double>(
          std::ranges::find(values.at(i), study.key_formatter.format_value(cell, axes[i], {})) -
          values.at(i).begin());
    };
    plot.series[0].points.push_back(
        {find_position(0), find_position(1), make_point(study, cell, measure, 0).y});
  }
  return plot;
}

}  // namespace

std::vector<std::string> list_values(const Study& study, const Cells& cells,
                                     const Variable& variable) {
  std::vector<std::string> values;
  for (const Group& group : study.group_cells(cells, {variable}, {}))
    values.push_back(group.keys[0]);
  std::erase(values, "");
  return values;
}

Plot plot_measure(const Study& study, const Cells& cells, const Variable& x, std::size_t measure) {
  const std::vector<std::string> values =
      x.name.empty() ? std::vector<std::string>() : list_values(study, cells, x);
  if (values.empty()) return plot_dots(study, cells, measure);
  const Cell swept_cell = *std::ranges::find_if(
      cells, [&](Cell cell) { return study.key_formatter.find_value(cell, x).has_value(); });
  Plot plot{.x = make_sweep_axis(study.caption_formatter.format_heading(swept_cell, x), values),
            .y = make_measure_axis(study.measures()[measure])};
  const auto get_position = [&](const std::string& value) {
    return plot.x.categories.empty()
               ? parse_number(value).value_or(0)
               : static_cast<double>(std::ranges::find(values, value) - values.begin());
  };
  const Variables excluded = Variables{x} + study.best_over();
  for (const Group& curve : study.group_cells(cells, {kPipelines}, excluded)) {
    const std::uint32_t first_pipeline = curve.cells[0].pipeline;
    Plot::Series series{study.caption_formatter.capitalize_name(
                            study.caption_formatter.format_pipeline(first_pipeline, excluded)),
                        study.key_formatter.get_style_index(first_pipeline)};
    for (const Group& point_group : study.group_cells(curve.cells, {x}, {})) {
      for (const std::string& value : point_group.keys[0].empty() ? values : point_group.keys) {
        series.points.push_back(make_point(study, study.find_best_cell(point_group.cells, measure),
                                           measure, get_position(value)));
        if (point_group.keys[0].empty()) series.points.back().auxiliary_value = NAN;
      }
    }
    std::erase_if(series.points, [](const Plot::Point& point) { return std::isnan(point.y); });
    std::ranges::stable_sort(series.points, {}, &Plot::Point::x);
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  }
  return plot;
}

void arrange_panels(Figure& figure) {
  const std::size_t count = figure.panels.size();
  figure.column_count = count > kMaxPanelCount ? 5
                        : count == 4           ? 2
                                               : std::clamp<std::size_t>(count, 1, 3);
  figure.is_wide = figure.column_count > 1;
}

std::string format_curve_notes(const Study& study, const Figure& figure, const Cells& cells,
                               const Variable& x, std::size_t measure) {
  bool has_error_bars = false;
  for (const Plot& plot : figure.panels) {
    for (const Plot::Series& series : plot.series) {
      has_error_bars |= std::ranges::any_of(
          series.points, [](const Plot::Point& point) { return point.auxiliary_value > 0; });
    }
  }
  const auto has_standard_error = [&](Cell cell) {
    return study.summary(cell).has_standard_error(measure);
  };
  const auto has_deviation = [&](Cell cell) {
    return !has_standard_error(cell) && study.summary(cell).get_spread(measure) > 0;
  };
  const std::string spread =
      std::ranges::none_of(cells, has_standard_error) ? "standard deviation"
      : std::ranges::none_of(cells, has_deviation)
          ? kStandardErrorText
          : fmt::format("standard deviation or, for pairs, one {}", kStandardErrorText);
  return (has_error_bars ? fmt::format(" Error bars show one {}.", spread) : "") +
         describe_thresholds(study, cells, measure) + describe_missing_repeats(study, cells) +
         (study.best_over() == Variables{x} ? "" : study.format_best_over_warning(cells));
}

std::vector<Figure> make_curve_figures(const Study& study, std::size_t measure) {
  const Variables condition_axes = {kDatasets, kProtocols, kNoises};
  const Cells cells = list_cells_with_values(study, measure);
  std::vector<Figure> figures;
  Cells unplotted = cells;
  for (const Variable& x : list_swept_variables(study.key_formatter, cells)) {
    // Non-numeric settings of a noise or pipeline become series instead of an axis.
    if (x.axis > Axis::kProtocol && !study.is_numeric(cells, x)) continue;
    for (const Group& group :
         study.group_cells(filter_swept_cells(study, cells, x), condition_axes, {x}))
      add_curve_figures(study, group.cells, x, measure, figures);
    std::erase_if(unplotted,
                  [&](Cell cell) { return study.key_formatter.find_value(cell, x).has_value(); });
  }
  // Pipelines that are on no curve get a dot plot, with the other pipelines of their condition.
  for (const Group& group : study.group_cells(unplotted, condition_axes, {})) {
    const TestCondition condition{group.cells[0].split_set, group.cells[0].noise};
    add_curve_figures(study, list_condition_cells(study, {&condition, 1}), kPipelines, measure,
                      figures);
  }
  return figures;
}

std::vector<Figure> make_heat_maps(const Study& study, std::size_t measure) {
  const Cells cells = list_cells_with_values(study, measure);
  // A noise's parameter with many names as values, such as `corruption`, is an axis too.
  constexpr std::size_t kMinCategoryCount = 4;
  Variables candidates = list_swept_variables(study.key_formatter, cells);
  std::erase_if(candidates, [&](const Variable& variable) {
    return !study.is_numeric(cells, variable) &&
           (variable.axis != Axis::kNoise ||
            list_values(study, cells, variable).size() < kMinCategoryCount);
  });
  std::ranges::stable_sort(candidates, {}, [&](const Variable& variable) {
    return std::pair(variable.axis < Axis::kPreprocess, !study.is_numeric(cells, variable));
  });

  // The axes of each cell's heat map are the first two candidates that it sweeps.
  std::map<Variables, Cells> cells_by_axes;
  for (const Cell cell : cells) {
    Variables axes = candidates;
    std::erase_if(axes, [&](const Variable& variable) {
      return !study.key_formatter.find_value(cell, variable);
    });
    if (axes.size() >= 2) cells_by_axes[{axes[0], axes[1]}].push_back(cell);
  }
  std::vector<Figure> figures;
  for (const auto& [axes, axes_cells] : cells_by_axes) {
    for (const Group& group :
         study.group_cells(axes_cells, {kDatasets, kProtocols, kNoises}, axes)) {
      const Cell first = group.cells[0];
      Figure& figure = figures.emplace_back(Figure{.kind = "heat-maps"});
      figure.name = slugify(fmt::format(
          "heat map {} by {} and {} {}", study.measures()[measure].name,
          get_parameter_key(study, first, axes[0]), get_parameter_key(study, first, axes[1]),
          study.key_formatter.format_condition({first.split_set, first.noise}, axes)));
      const std::array values = {list_values(study, group.cells, axes[0]),
                                 list_values(study, group.cells, axes[1])};
      for (const Group& panel : study.group_cells(group.cells, {kPipelines}, axes)) {
        if (figure.panels.size() == kMaxPanelCount) break;
        figure.panels.push_back(plot_heat_map(study, panel.cells, axes, values, measure));
        figure.panels.back().title = study.caption_formatter.capitalize_name(
            study.caption_formatter.format_pipeline(panel.cells[0].pipeline, axes));
      }
      const std::string pipeline_suffix =
          figure.panels.size() == 1 ? " of " + std::exchange(figure.panels[0].title, "") : "";
      figure.caption = study.caption_formatter.format_caption(
                           study.measures()[measure].title + pipeline_suffix, group.cells) +
                       describe_thresholds(study, group.cells, measure) +
                       describe_missing_repeats(study, group.cells);
      arrange_panels(figure);
    }
  }
  return figures;
}

}  // namespace facelab
