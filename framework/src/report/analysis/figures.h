#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/study.h"

namespace facelab {

inline constexpr std::size_t kMaxSeriesCount = 16;
inline constexpr std::size_t kMaxPanelCount = 12;

/// Returns the distinct values of `variable` in the `cells` that sweep it.
std::vector<std::string> list_values(const Study& study, const Cells& cells,
                                     const Variable& variable);

/// Plots the measure with index `measure` for `cells`, which differ only in their pipelines and in
/// `x`. Each pipeline is a curve or, if `x` is a whole axis, a dot. A pipeline that does not sweep
/// `x` is a horizontal line.
Plot plot_measure(const Study& study, const Cells& cells, const Variable& x, std::size_t measure);

/// Sets Figure::column_count and is_wide: up to three columns, a 2 × 2 grid for four panels, or
/// five columns where three would overflow a page.
void arrange_panels(Figure& figure);

/// Returns the caption's sentences on error bars, missing repeats and selection bias. They follow
/// CaptionFormatter::format_caption().
std::string format_curve_notes(const Study& study, const Figure& figure, const Cells& cells,
                               const Variable& x, std::size_t measure);

/// Plots `measure` against each swept variable or, if nothing is swept, by pipeline.
std::vector<Figure> make_curve_figures(const Study& study, std::size_t measure);

/// Plots `measure` against two swept parameters.
std::vector<Figure> make_heat_maps(const Study& study, std::size_t measure);

/// Plots times, CMC, ROC, DET and open-set curves, confusion matrices, spectra and feature scatter.
std::vector<Figure> make_detail_figures(const Study& study, TestCondition condition);

}  // namespace facelab
