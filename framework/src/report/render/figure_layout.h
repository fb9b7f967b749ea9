// The positions of a figure's elements, in points from its top left corner. gnuplot estimates text
// widths inaccurately, and differently for each format, so it positions only numeric tick labels.

#pragma once

#include "common/domain/manifest.h"
#include "report/analysis/plot.h"

namespace facelab {

/// Returns the approximate width of `text` in ems, for Arial and metrically similar fonts.
double estimate_text_width(std::string_view text);

struct FigureLayout {
  FigureLayout(const Figure& figure, const ReportOptions& options);

  struct Text {
    enum class Anchor { kLeft, kCenter, kRight, kVertical };

    std::string line;
    double x;
    double y;
    Anchor anchor = Anchor::kCenter;
  };
  struct Box {
    double left, top, right, bottom;
  };

  /// A line segment with the style and marker of `series` or, if that is null, in black.
  struct Segment {
    Box endpoints;  ///< From (left, top) to (right, bottom).
    const Plot::Series* series = nullptr;
    double line_width = 0.6;
  };

  double font_size;
  double width;
  double height = 0;
  std::vector<Box> panels;
  std::vector<Text> texts;
  std::vector<Segment> segments;

 private:
  double get_line_height() const { return 1.2 * font_size; }
  /// Breaks `text` into lines of at most `max_width` points. Truncates it after four lines.
  std::vector<std::string> wrap_to_width(const std::string& text, double max_width) const;
  /// Returns the width of the longest line of `names`, after wrapping them to `max_width`.
  double measure_max_width(const std::vector<std::string>& names, double max_width) const;
  void add_text_lines(const std::vector<std::string>& lines, double x, double center_y,
                      Text::Anchor anchor);
  double add_x_labels(const Plot& plot, const Box& box, bool has_axis_label);
  void add_y_labels(const Plot& plot, const Box& box, double max_width);
  void lay_out_panels(const Figure& figure);
  void lay_out_legend(const Figure& figure);
  void lay_out_ranks(const Plot& plot);
};

}  // namespace facelab
