#include "report/render/gnuplot.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <set>

#include "facelab/text.h"
#include "report/analysis/results.h"
#include "report/render/figure_layout.h"

namespace facelab {
namespace {

using Kind = Plot::Kind;
using Scale = Plot::Scale;
using Range = std::pair<double, double>;

/// The Okabe–Ito palette without yellow. Markers and dashes distinguish the series in grayscale.
constexpr std::array kColors = {"#0072b2", "#d55e00", "#009e73", "#000000",
                                "#cc79a7", "#e69f00", "#56b4e9"};
constexpr std::array kMarkers = {7, 5, 9, 12, 11, 6, 4, 8, 13, 10, 2, 1, 3};
constexpr std::array kDashes = {"solid", "(8,4)", "(2,3)", "(10,3,2,3)", "(5,6)"};

std::string replace_control_characters(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

/// Uses single quotes, in which gnuplot performs no macro or command substitution.
std::string quote_gnuplot(const std::string& text) {
  return "'" + boost::replace_all_copy(replace_control_characters(text), "'", R"('."\047".')") +
         "'";
}

/// Returns the smallest range that contains `get_range(point)` for all points of `plots`.
Range compute_range(std::span<const Plot> plots,
                    const std::function<Range(const Plot::Point&)>& get_range) {
  Range range(INFINITY, -INFINITY);
  for (const Plot& plot : plots) {
    for (const Plot::Series& series : plot.series) {
      for (const Plot::Point& point : series.points)
        range = {std::min(range.first, get_range(point).first),
                 std::max(range.second, get_range(point).second)};
    }
  }
  return range.first <= range.second ? range : Range(1, 1);
}

/// Returns the data range along `axis` ('x' or 'y'), including error bars.
Range compute_range(std::span<const Plot> plots, char axis) {
  const bool has_error_bars =
      axis == (plots[0].kind == Kind::kDots ? 'x' : 'y') && !plots[0].has_colorbar();
  return compute_range(plots, [&](const Plot::Point& point) {
    const double value = axis == 'x' ? point.x : point.y;
    const double bar =
        has_error_bars && !std::isnan(point.auxiliary_value) ? point.auxiliary_value : 0;
    return Range(value - bar, value + bar);
  });
}

/// Returns the smallest step of the form {1, 2, 5} × 10^k with `span` / step ≤ `max_count`.
double choose_tick_step(double span, double max_count) {
  const double power = std::pow(10, std::floor(std::log10(span / max_count)));
  for (const double factor : {1, 2, 5}) {
    if (span / (factor * power) <= max_count) return factor * power;
  }
  return 10 * power;
}

/// Puts the ticks at the swept values if their labels fit. `length_ems` is the length of the axis.
std::string format_x_ticks(const Plot& plot, double span, double length_ems) {
  std::set<double> values;
  double label_ems = 1;
  for (const Plot::Series& series : plot.series) {
    for (const Plot::Point& point : series.points) {
      values.insert(point.x);
      if (plot.kind == Kind::kLines)
        label_ems = std::max(label_ems, estimate_text_width(format_csv_number(point.x)));
    }
  }
  const auto overlap = std::ranges::adjacent_find(
      values, [&](double a, double b) { return (b - a) / span * length_ems < label_ems + 0.5; });
  if (plot.kind != Kind::kLines || overlap != values.end() || values.empty())
    return fmt::format("{}", choose_tick_step(span, std::max(length_ems / 3.5, 2.0)));
  std::vector<std::string> ticks;
  std::ranges::transform(values, std::back_inserter(ticks), format_csv_number);
  return "(" + join(ticks) + ")";
}

/// Puts ticks at 1, 2 and 5 in each decade if `max_count` allows, and otherwise at powers of ten.
std::string format_logarithmic_ticks(double low, double high, double max_count) {
  const double decades = std::log10(high / low);
  const auto decade_stride = static_cast<int>(std::ceil(decades / max_count));
  std::vector<std::string> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       power += decade_stride) {
    for (const int factor : {1, 2, 5}) {
      if (factor == 1 || 3 * decades <= max_count)
        ticks.push_back(fmt::format("{}e{}", factor, power));
    }
  }
  return "(" + join(ticks) + ")";
}

/// `shared_plots` are the panels that share this axis with `plot`.
std::string format_axis_commands(const Plot& plot, std::span<const Plot> shared_plots, char axis,
                                 double length_ems, bool has_tick_labels) {
  const Plot::AxisSpec& axis_spec = axis == 'x' ? plot.x : plot.y;
  auto [low, high] = compute_range(shared_plots, axis);
  std::string text = fmt::format("unset logscale {0}; set format {0} '{1}'\n", axis,
                                 has_tick_labels && axis_spec.categories.empty() ? "%g" : "");
  std::string ticks = "autofreq";
  if (!axis_spec.categories.empty() || plot.has_colorbar()) {
    low = -0.5;
    high = (axis_spec.categories.empty() ? high + 1
                                         : static_cast<double>(axis_spec.categories.size())) -
           0.5;
    ticks = !axis_spec.categories.empty() ? "1 scale 0"
                                          : fmt::format("{}", choose_tick_step(high - low, 5));
    if (axis == 'y') std::swap(low, high);
  } else if (axis_spec.scale == Scale::kLogarithmic) {
    text += fmt::format("set logscale {}\n", axis);
    low /= 1.4;
    high *= 1.4;
    ticks = format_logarithmic_ticks(low, high, length_ems / (axis == 'x' ? 3.2 : 1.6));
  } else if (axis_spec.scale == Scale::kProbit) {
    text +=
        fmt::format("set nonlinear {0} via invnorm({0} / 100.) inverse 100 * norm({0})\n", axis);
    ticks = "(0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95)";
    low = 0.08;
    high = std::clamp(high + 5, 12.0, 97.0);
  } else {
    if (axis_spec.is_percentage)
      std::tie(low, high) = Range(std::max(low, 0.0), std::min(high, 100.0));
    const double margin = high > low ? 0.05 * (high - low) : std::max(0.02 * std::abs(high), 0.5);
    low -= margin;
    high += margin;
    ticks = axis == 'x'
                ? format_x_ticks(plot, high - low, length_ems)
                : fmt::format("{}",
                              choose_tick_step(high - low, std::clamp(length_ems / 1.5, 3.0, 7.0)));
  }
  return text + fmt::format("set {0}tics {1}\nset {0}range [{2}:{3}]\n", axis, ticks, low, high);
}

/// Generates the gnuplot script of one figure.
class ScriptWriter {
 public:
  ScriptWriter(const Figure& figure, const ReportOptions& options)
      : figure_(figure), layout_(figure, options) {}

  std::string format_script() const {
    std::string body =
        figure_.panels[0].kind == Kind::kRanks
            ? format_annotations() + "unset border; unset tics; unset grid\nplot [0:1][0:1] -1\n"
            : "";
    std::size_t series_offset = 0;
    for (std::size_t i = 0; i < layout_.panels.size(); ++i) {
      if (i + 1 == layout_.panels.size()) body += format_annotations();
      body += format_panel(i, series_offset) + "\n";
      series_offset += figure_.panels[i].series.size();
    }
    return fmt::format(R"(# Edit a copy, and render it in this directory with: gnuplot {0}.gp
name = '{0}'
data = name.'.csv'
width = {1:.1f}; height = {2:.1f}; font = 'Arial,{3}'  # In points.

set encoding utf8
set datafile separator comma
only(series, value) = $1 == series ? value : NaN
X(points) = points / width
Y(points) = 1 - points / height
{4}
do for [suffix in 'svg pdf png'] {{
if (suffix eq 'svg') {{
  set terminal svg size width, height noenhanced font font background 'white'
  set errorbars 1  # In each format, caps are wider than markers, which cover a short bar.
}}
if (suffix eq 'pdf') {{
  set terminal pdfcairo size width / 72, height / 72 noenhanced font font fontscale 0.75 linewidth 2 pointscale 1.3
  set errorbars 2
}}
if (suffix eq 'png') {{
  set terminal pngcairo size 3 * width, 3 * height noenhanced font font fontscale 2.25 linewidth 3 pointscale 3 dashlength 1.5
  set errorbars 1.5
}}
set output name.'.'.suffix
unset label; unset arrow; unset key; unset colorbox
set border 3 linecolor '#505050' linewidth 0.6
set tics nomirror out scale 0.4, 0 textcolor 'black'
set xtics offset 0, 0.4; set ytics offset 0.6, 0
set grid linetype 1 linecolor '#e2e2e2' linewidth 0.5
set pointintervalbox 1e-6  # The white disc over each error bar. gnuplot 5.4 ignores a size of 0.
set multiplot

{5}unset multiplot
unset output
}}
)",
                       figure_.name, layout_.width, layout_.height, layout_.font_size,
                       format_line_styles(), body);
  }

 private:
  /// The gnuplot line style of a series is its style index plus one.
  std::string format_line_styles() const {
    std::map<std::size_t, std::size_t> point_counts_by_style;
    for (const Plot& plot : figure_.panels) {
      for (const Plot::Series& series : plot.series)
        point_counts_by_style[series.style] = series.points.size();
    }
    std::string text;
    for (const auto& [style, point_count] : point_counts_by_style) {
      text += fmt::format("set style line {} lc '{}' {} dt {} lw 1 pi {}\n", style + 1,
                          kColors[style % kColors.size()], format_marker(style),
                          kDashes[style % kDashes.size()], point_count / 14 + 1);
    }
    return text;
  }

  std::string format_marker(std::size_t style) const {
    return fmt::format("pt {} ps {:.2f}", kMarkers[style % kMarkers.size()],
                       layout_.font_size / 18);
  }

  static std::string format_position(double x, double y) {
    return fmt::format("screen X({:.1f}), Y({:.1f})", x, y);
  }

  std::string format_annotations() const {
    constexpr std::array kAnchors = {"left", "center", "right", "center rotate by 90"};
    std::string text;
    for (const auto& [line, x, y, anchor] : layout_.texts) {
      text += fmt::format("set label {} at {} {}\n", quote_gnuplot(line), format_position(x, y),
                          kAnchors.at(static_cast<std::size_t>(anchor)));
    }
    for (const auto& [endpoints, series, line_width] : layout_.segments) {
      const std::string style = series != nullptr ? fmt::format("ls {}", series->style + 1)
                                                  : fmt::format("lc 'black' lw {}", line_width);
      if (endpoints.left != endpoints.right || endpoints.top != endpoints.bottom) {
        text += fmt::format("set arrow from {} to {} nohead {}\n",
                            format_position(endpoints.left, endpoints.top),
                            format_position(endpoints.right, endpoints.bottom), style);
      }
      if (series == nullptr ||
          (figure_.panels[0].kind == Kind::kSpectrum && series != figure_.panels[0].series.data()))
        continue;
      text += fmt::format("set label '' at {} point lc '{}' {}\n",
                          format_position((endpoints.left + endpoints.right) / 2, endpoints.top),
                          kColors[series->style % kColors.size()], format_marker(series->style));
    }
    return text;
  }

  std::string format_heat_map(std::size_t index, std::size_t series) const {
    const Plot& plot = figure_.panels[index];
    const FigureLayout::Box& box = layout_.panels[index];
    auto [low, high] = plot.kind == Kind::kMatrix
                           ? Range(0, 100)
                           : compute_range(figure_.panels, [](const Plot::Point& p) {
                               return Range(p.auxiliary_value, p.auxiliary_value);
                             });
    high = std::max(high, low + std::pow(10, 1 - plot.decimal_count));
    std::string text = fmt::format(
        "set border 15; unset grid; set cbrange [{}:{}]; set cbtics {} offset -0.6, 0\n"
        "set palette defined (0 '#e8f1fa', 1 '#c6dbef', 10 '#08306b')\n",
        low, high, choose_tick_step(high - low, 6));
    if (index + 1 == figure_.panels.size()) {
      text += fmt::format("set colorbox user origin {} size screen X({}), {:.1f} / height\n",
                          format_position(layout_.width - 4.7 * layout_.font_size, box.bottom),
                          0.8 * layout_.font_size, box.bottom - layout_.panels[0].top);
    }
    text += fmt::format(
        "plot data using (only({}, $2)):3:(0.5):(0.5):4 with boxxyerror fillstyle solid noborder "
        "linecolor palette",
        series + 1);
    const bool do_labels_fit =
        (box.right - box.left) >
            2.2 * layout_.font_size * static_cast<double>(plot.x.categories.size()) &&
        (box.bottom - box.top) >
            1.1 * layout_.font_size * static_cast<double>(plot.y.categories.size());
    if (plot.kind == Kind::kMatrix || !do_labels_fit) return text + "\n";
    const double scale = std::pow(10, plot.decimal_count);
    return text + fmt::format(
                      ", \\\n  data using (only({}, $2)):3:(sprintf('%.{}f', floor({} * $4 + "
                      "0.500001) / {}.)):($4 > {} ? 0xffffff : 0) "
                      "with labels textcolor rgb variable\n",
                      series + 1, plot.decimal_count, scale, scale, (low + high) / 2);
  }

  static std::string format_plot_command(const Plot& plot, std::size_t series_offset) {
    std::vector<std::string> clauses = {"NaN"};
    std::vector<std::string> series_clauses;
    for (std::size_t i = 0; i < plot.series.size(); ++i) {
      const Plot::Series& series = plot.series[i];
      const std::string data_source =
          fmt::format("data using (only({}, $2)):3", series_offset + i + 1);
      if (std::ranges::any_of(series.points,
                              [](const Plot::Point& p) { return p.auxiliary_value > 0; })) {
        clauses.push_back(fmt::format("{}:4 with {}errorbars ls {} dt solid lw 0.5 ps 0",
                                      data_source, plot.kind == Kind::kDots ? 'x' : 'y',
                                      series.style + 1));
      }
      const char* style = plot.kind == Kind::kSpectrum && i == 1                    ? "lines"
                          : plot.kind == Kind::kScatter || plot.kind == Kind::kDots ? "points"
                                                                                    : "linespoints";
      series_clauses.push_back(
          fmt::format("{} with {} ls {}", data_source, style, series.style + 1));
    }
    std::ranges::copy(series_clauses, std::back_inserter(clauses));
    return "plot " + join(std::span(clauses).subspan(series_clauses.empty() ? 0 : 1), ", \\\n  ") +
           "\n";
  }

  std::string format_panel(std::size_t index, std::size_t series_offset) const {
    const Plot& plot = figure_.panels[index];
    const auto [left, top, right, bottom] = layout_.panels[index];
    const std::span<const Plot> all_panels = figure_.panels;
    const std::string margins = fmt::format(
        "set lmargin at screen X({:.1f}); set rmargin at screen X({:.1f})\nset tmargin at "
        "screen Y({:.1f}); set bmargin at screen Y({:.1f})\n",
        left, right, top, bottom);
    if (plot.kind == Kind::kPictures) {
      return margins +
             "unset border; unset tics; unset grid; set autoscale fix\n"
             "plot name.'-pixels.png' binary filetype=png with rgbimage\n";
    }
    return margins +
           format_axis_commands(
               plot, plot.kind == Kind::kDots ? all_panels : all_panels.subspan(index, 1), 'x',
               (right - left) / layout_.font_size, true) +
           format_axis_commands(plot, all_panels, 'y', (bottom - top) / layout_.font_size,
                                index % figure_.column_count == 0) +
           (plot.has_colorbar() ? format_heat_map(index, series_offset)
                                : format_plot_command(plot, series_offset));
  }

  const Figure& figure_;
  FigureLayout layout_;
};

}  // namespace

std::string format_figure_data(const Figure& figure) {
  const Plot& first = figure.panels[0];
  std::string text = format_csv_line({"series", "x", "y",
                                      first.has_colorbar()         ? "shade"
                                      : first.kind == Kind::kRanks ? "critical_difference"
                                                                   : "deviation",
                                      "name", "panel"});
  std::size_t series_number = 0;
  for (const Plot& plot : figure.panels) {
    for (const Plot::Series& series : plot.series) {
      ++series_number;
      for (const auto& [x, y, auxiliary_value] : series.points) {
        const std::string& name = plot.kind == Kind::kDots && series.name.empty()
                                      ? plot.y.categories[std::lround(y)]
                                      : series.name;
        text += format_csv_line({std::to_string(series_number), format_csv_number(x),
                                 format_csv_number(y), format_csv_number(auxiliary_value),
                                 replace_control_characters(name),
                                 replace_control_characters(plot.title)});
      }
    }
  }
  return text;
}

std::string format_figure_script(const Figure& figure, const ReportOptions& options) {
  return ScriptWriter(figure, options).format_script();
}

}  // namespace facelab
