#pragma once

#include "common/domain/manifest.h"
#include "report/analysis/plot.h"

namespace facelab {

/// Returns the figure's points as the CSV text that its script reads.
std::string format_figure_data(const Figure& figure);

/// Returns a gnuplot script that renders `<name>.svg`, `.pdf` and `.png` from `<name>.csv` in the
/// working directory.
std::string format_figure_script(const Figure& figure, const ReportOptions& options);

}  // namespace facelab
