#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "common/domain/record.h"

namespace facelab {

/// The data of one panel of a figure.
struct Plot {
  enum class Kind {
    kLines,  ///< With markers, and with error bars of ± auxiliary_value.
    kScatter,
    kSpectrum,  ///< The second series is a vertical line.
    kDots,      ///< Values along x, for the categories down the y axis.
    kMatrix,    ///< One series, whose auxiliary values map to a color scale from 0 to 100.
    kHeatMap,   ///< Like kMatrix, but annotated, and scaled to the range of the figure's values.
    kPictures,  ///< A picture for each pair of categories, and no series.
    kRanks,     ///< One single-point series for each mean rank.
  };
  enum class Scale { kLinear, kLogarithmic, kProbit };

  struct Point {
    double x = 0;
    double y = 0;
    /// The standard deviation, the color value or the critical difference, depending on Kind.
    double auxiliary_value = NAN;
  };
  struct Series {
    std::string name;
    std::size_t style = 0;
    std::vector<Point> points{};
  };
  struct AxisSpec {
    std::string label{};
    Scale scale = Scale::kLinear;
    bool is_percentage = false;             ///< If set, the data range is clamped to [0, 100].
    std::vector<std::string> categories{};  ///< The tick labels at 0, 1, 2 and so on.
  };

  Kind kind = Kind::kLines;
  std::string title{};  ///< Empty unless it distinguishes panels.
  AxisSpec x{};
  AxisSpec y{};
  std::string colorbar_label{};
  std::vector<Series> series{};
  int decimal_count = 1;            ///< Of the annotations of kHeatMap.
  std::vector<Picture> pictures{};  ///< Row by row. Each is empty, or has the one common size.

  bool has_colorbar() const { return kind == Kind::kMatrix || kind == Kind::kHeatMap; }
};

/// Panels of one kind in row-major order, which share the y axis and the legend. See gnuplot.h.
struct Figure {
  std::string kind{};  ///< As `report: {figures}` names it.
  std::string name{};  ///< The stem of its file names and its LaTeX label.
  std::string caption{};
  std::vector<Plot> panels{};
  std::size_t column_count = 1;
  bool is_wide = false;  ///< Whether it spans the page instead of one column.
};

}  // namespace facelab
