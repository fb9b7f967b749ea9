#include "report/render/figure_layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/support/console.h"

namespace facelab {
namespace {

using Anchor = FigureLayout::Text::Anchor;
using Kind = Plot::Kind;

constexpr double kPointsPerMillimeter = 72 / 25.4;

double get_size_as_double(const auto& items) { return static_cast<double>(items.size()); }

}  // namespace

double estimate_text_width(std::string_view text) {
  double ems = 0;
  for (const char c : text) {
    const auto is_one_of = [c](std::string_view characters) { return characters.contains(c); };
    // UTF-8 lead bytes from 0xe3 start the full-width CJK characters and the emoji.
    ems += (c & 0xc0) == 0x80                      ? 0
           : static_cast<unsigned char>(c) >= 0xe3 ? 1
           : is_one_of("iljtfrI .,:;'|()[]-/")     ? 0.3
           : is_one_of("mwMW%@")                   ? 0.88
           : c >= 'A' && c <= 'Z'                  ? 0.72
                                                   : 0.56;
  }
  return ems;
}

FigureLayout::FigureLayout(const Figure& figure, const ReportOptions& options)
    : font_size(options.font_size),
      width(kPointsPerMillimeter * (figure.is_wide ? options.page_width : options.column_width)) {
  if (figure.panels[0].kind == Kind::kRanks) {
    lay_out_ranks(figure.panels[0]);
    return;
  }
  lay_out_panels(figure);
  lay_out_legend(figure);
}

std::vector<std::string> FigureLayout::wrap_to_width(const std::string& text,
                                                     double max_width) const {
  constexpr std::size_t kMaxLineCount = 4;
  if (text.empty()) return {};
  std::vector<std::string> lines = {text};
  const auto is_too_wide = [&](const std::string& line) {
    return font_size * estimate_text_width(line) > max_width;
  };
  for (std::size_t column_count = std::min<std::size_t>(count_code_points(text), 200);
       column_count > 3 && std::ranges::any_of(lines, is_too_wide); --column_count) {
    lines = wrap_text(text, column_count);
  }
  if (lines.size() > kMaxLineCount) {
    lines.resize(kMaxLineCount);
    lines.back() += "…";
  }
  return lines;
}

double FigureLayout::measure_max_width(const std::vector<std::string>& names,
                                       double max_width) const {
  double text_width = 0;
  for (const std::string& name : names) {
    for (const std::string& line : wrap_to_width(name, max_width))
      text_width = std::max(text_width, font_size * estimate_text_width(line));
  }
  return text_width;
}

void FigureLayout::add_text_lines(const std::vector<std::string>& lines, double x, double center_y,
                                  Anchor anchor) {
  double offset = -get_line_height() * (get_size_as_double(lines) - 1) / 2;
  for (const std::string& line : lines) {
    texts.push_back(anchor == Anchor::kVertical ? Text{line, x + offset, center_y, anchor}
                                                : Text{line, x, center_y + offset, anchor});
    offset += get_line_height();
  }
}

/// Returns the y coordinate of the bottom of the labels.
double FigureLayout::add_x_labels(const Plot& plot, const Box& box, bool has_axis_label) {
  const std::vector<std::string>& names = plot.x.categories;
  const double step = (box.right - box.left) / std::max(get_size_as_double(names), 1.0);
  const double name_width = measure_max_width(names, 8 * font_size);
  const bool is_rotated = name_width > 3 * font_size && name_width + 0.4 * font_size > step;
  const auto stride = static_cast<std::size_t>(
      std::ceil((is_rotated ? get_line_height() : name_width + 0.4 * font_size) / step));
  std::size_t line_count = 1;
  for (std::size_t i = 0; i < names.size(); i += stride) {
    const double x = box.left + step * (static_cast<double>(i) + 0.5);
    const std::vector<std::string> name_lines = wrap_to_width(names[i], 8 * font_size);
    line_count = std::max(line_count, name_lines.size());
    is_rotated
        ? add_text_lines(
              name_lines, x,
              box.bottom + 0.4 * font_size + measure_max_width(name_lines, 8 * font_size) / 2,
              Anchor::kVertical)
        : add_text_lines(
              name_lines, x,
              box.bottom + 0.3 * font_size + get_line_height() * get_size_as_double(name_lines) / 2,
              Anchor::kCenter);
  }
  const double labels_bottom =
      box.bottom + 0.5 * font_size +
      (is_rotated ? name_width : get_line_height() * static_cast<double>(line_count));
  const std::vector<std::string> label =
      wrap_to_width(has_axis_label ? plot.x.label : "", box.right - box.left + font_size);
  add_text_lines(label, (box.left + box.right) / 2,
                 labels_bottom + get_line_height() * get_size_as_double(label) / 2,
                 Anchor::kCenter);
  return labels_bottom + get_line_height() * get_size_as_double(label);
}

void FigureLayout::add_y_labels(const Plot& plot, const Box& box, double max_width) {
  const std::vector<std::string> label =
      wrap_to_width(plot.y.label, box.bottom - box.top + 2 * font_size);
  add_text_lines(label, get_line_height() * get_size_as_double(label) / 2,
                 (box.top + box.bottom) / 2, Anchor::kVertical);
  const std::vector<std::string>& names = plot.y.categories;
  const double step = (box.bottom - box.top) / std::max(get_size_as_double(names), 1.0);
  for (std::size_t i = 0; i < names.size();
       i += static_cast<std::size_t>(std::ceil(font_size / step))) {
    add_text_lines(wrap_to_width(names[i], max_width), box.left - 0.4 * font_size,
                   box.top + step * (static_cast<double>(i) + 0.5), Anchor::kRight);
  }
}

void FigureLayout::lay_out_panels(const Figure& figure) {
  const Plot& first = figure.panels[0];
  const std::vector<std::string>& names = first.y.categories;
  const double max_name_width = std::min(0.45 * width, 16 * font_size);
  const bool has_long_numbers =
      !first.has_colorbar() && !first.y.is_percentage && first.y.scale != Plot::Scale::kProbit;
  const auto column_count = static_cast<double>(figure.column_count);
  const double gap = 1.4 * font_size;
  const double right = first.has_colorbar() ? 5.4 * font_size : 0.9 * font_size;
  double left = (names.empty() ? (has_long_numbers ? 3.9 : 2.7) * font_size
                               : measure_max_width(names, max_name_width) + 0.8 * font_size) +
                (first.y.label.empty() ? 0 : get_line_height());
  const auto get_panel_width = [&] {
    return (width - left - right - gap * (column_count - 1)) / column_count;
  };

  double panel_height = std::clamp(0.72 * get_panel_width(), 8 * font_size, 16 * font_size);
  if (first.kind == Kind::kMatrix) panel_height = get_panel_width();
  if (first.kind == Kind::kHeatMap)
    panel_height =
        std::clamp(1.7 * font_size * get_size_as_double(names), 7 * font_size, 24 * font_size);
  if (first.kind == Kind::kPictures) {
    const Picture& tile = *std::ranges::max_element(first.pictures, {}, &Picture::width);
    const double aspect_ratio = get_size_as_double(names) * tile.height /
                                (get_size_as_double(first.x.categories) * tile.width);
    constexpr double kMaxHeight = 560;  // With its caption, the figure then fits a page.
    panel_height = std::min(aspect_ratio * get_panel_width(), kMaxHeight);
    width -= get_panel_width() - panel_height / aspect_ratio;
  }
  if (first.kind == Kind::kDots) {
    std::size_t line_count = 1;
    for (const std::string& name : names)
      line_count = std::max(line_count, wrap_to_width(name, max_name_width).size());
    panel_height = get_size_as_double(names) *
                   (get_line_height() * static_cast<double>(line_count) + 0.4 * font_size);
  }
  left +=
      get_line_height() *
      std::max(get_size_as_double(wrap_to_width(first.y.label, panel_height + 2 * font_size)) - 1,
               0.0);

  for (std::size_t start = 0; start < figure.panels.size(); start += figure.column_count) {
    const std::size_t end = std::min(start + figure.column_count, figure.panels.size());
    double title_line_count = 0;
    for (std::size_t i = start; i < end; ++i)
      title_line_count = std::max(
          title_line_count,
          get_size_as_double(wrap_to_width(figure.panels[i].title, get_panel_width() + font_size)));
    const double top =
        height + (start > 0 ? 0.9 : 0.5) * font_size + get_line_height() * title_line_count;
    for (std::size_t i = start; i < end; ++i) {
      const Plot& plot = figure.panels[i];
      const double x = left + (get_panel_width() + gap) * static_cast<double>(i - start);
      const Box box = panels.emplace_back(Box{x, top, x + get_panel_width(), top + panel_height});
      const std::vector<std::string> title =
          wrap_to_width(plot.title, get_panel_width() + font_size);
      add_text_lines(title, x + get_panel_width() / 2,
                     top - 0.2 * font_size - get_line_height() * get_size_as_double(title) / 2,
                     Anchor::kCenter);
      if (i == start) add_y_labels(plot, box, max_name_width);
      const std::size_t index_below = i + figure.column_count;
      height =
          std::max(height, add_x_labels(plot, box,
                                        index_below >= figure.panels.size() ||
                                            figure.panels[index_below].x.label != plot.x.label));
    }
  }
  if (first.has_colorbar())
    add_text_lines(wrap_to_width(first.colorbar_label, height), width - get_line_height() / 2,
                   (panels[0].top + panels.back().bottom) / 2, Anchor::kVertical);
  height += 0.3 * font_size;
}

/// Uses the minimum number of rows that fits the width, and then the minimum number of columns.
void FigureLayout::lay_out_legend(const Figure& figure) {
  std::vector<const Plot::Series*> entries;
  for (const Plot& plot : figure.panels) {
    for (const Plot::Series& series : plot.series) {
      if (!series.name.empty() && !std::ranges::contains(entries, series.name, &Plot::Series::name))
        entries.push_back(&series);
    }
  }
  const bool has_lines =
      figure.panels[0].kind == Kind::kLines || figure.panels[0].kind == Kind::kSpectrum;
  const double handle_width = (has_lines ? 2.6 : 0.8) * font_size;
  const double entry_padding = handle_width + 1.5 * font_size;
  std::vector<double> column_widths;
  for (std::size_t row_count = 1; row_count <= entries.size(); ++row_count) {
    column_widths.assign((entries.size() + row_count - 1) / row_count, 0);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      column_widths[i % column_widths.size()] =
          std::max(column_widths[i % column_widths.size()],
                   entry_padding + measure_max_width({entries[i]->name}, width - entry_padding));
    }
    if (std::reduce(column_widths.begin(), column_widths.end()) <= width + font_size) break;
  }
  double x = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i % column_widths.size() == 0)
      x = (width + font_size - std::reduce(column_widths.begin(), column_widths.end())) / 2;
    const std::vector<std::string> lines = wrap_to_width(entries[i]->name, width - entry_padding);
    if (i % column_widths.size() == 0)
      height += get_line_height() * get_size_as_double(lines) + 0.1 * font_size;
    const double center_y = height - get_line_height() * get_size_as_double(lines) / 2;
    segments.push_back({{x + (has_lines ? 0 : handle_width / 2), center_y,
                         x + (has_lines ? handle_width : handle_width / 2), center_y},
                        entries[i]});
    add_text_lines(lines, x + handle_width + 0.4 * font_size, center_y, Anchor::kLeft);
    x += column_widths[i % column_widths.size()];
  }
  height += 0.2 * font_size;
}

/// The better-ranked half of the pipelines is labeled on the left, and the rest on the right.
void FigureLayout::lay_out_ranks(const Plot& plot) {
  const std::size_t count = plot.series.size();
  const double critical_difference = plot.series[0].points[0].auxiliary_value;
  const double max_width = 0.3 * width;
  std::vector<std::string> names;
  std::ranges::transform(plot.series, std::back_inserter(names), &Plot::Series::name);
  const double left = measure_max_width(names, max_width) + 1.2 * font_size;
  const double rank_spacing = (width - 2 * left) / static_cast<double>(count - 1);
  const auto get_x = [&](std::size_t i) {
    return left + rank_spacing * (plot.series[i].points[0].x - 1);
  };

  const double axis_y = 2.7 * get_line_height();
  add_text_lines({plot.x.label}, width / 2, get_line_height() * 0.7, Anchor::kCenter);
  segments.push_back({{left, axis_y, width - left, axis_y}});
  for (std::size_t rank = 1; rank <= count; ++rank) {
    const double x = left + rank_spacing * static_cast<double>(rank - 1);
    segments.push_back({{x, axis_y - 0.3 * font_size, x, axis_y}});
    if (rank_spacing > 1.4 * font_size || rank % 2 == 1)
      add_text_lines({std::to_string(rank)}, x, axis_y - font_size, Anchor::kCenter);
  }
  height = axis_y + 0.3 * font_size;
  for (std::size_t first = 0, last_covered = 0; first < count; ++first) {
    std::size_t last = first;
    while (last + 1 < count && get_x(last + 1) - get_x(first) <= rank_spacing * critical_difference)
      ++last;
    if (last == first || last <= last_covered) continue;
    last_covered = last;
    height += 0.5 * font_size;
    segments.push_back({{get_x(first) - 2, height, get_x(last) + 2, height}, nullptr, 2.2});
  }
  for (std::size_t row = 0; row < (count + 1) / 2; ++row) {
    const std::array<std::size_t, 2> pair = {row, count - 1 - row};
    const double row_height =
        get_line_height() * std::max(get_size_as_double(wrap_to_width(names[pair[0]], max_width)),
                                     get_size_as_double(wrap_to_width(names[pair[1]], max_width))) +
        0.2 * font_size;
    const double y = height + 0.4 * font_size + row_height / 2;
    for (const bool is_right : {false, true}) {
      if (is_right && pair[0] == pair[1]) continue;
      const std::size_t i = pair.at(is_right ? 1 : 0);
      const double end = is_right ? width - left + 0.6 * font_size : left - 0.6 * font_size;
      segments.insert(segments.end(), {{{get_x(i), axis_y, get_x(i), y}}, {{get_x(i), y, end, y}}});
      add_text_lines(wrap_to_width(names[i], max_width), end + (is_right ? 0.3 : -0.3) * font_size,
                     y, is_right ? Anchor::kLeft : Anchor::kRight);
    }
    height += row_height;
  }
  height += 0.7 * font_size;
}

}  // namespace facelab
