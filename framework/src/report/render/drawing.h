#pragma once

#include "report/analysis/plot.h"
#include "report/report_directory.h"

namespace facelab {

/// Writes the data, gnuplot script, LaTeX float and images of each figure under figures/. Returns
/// the SVG text of each figure, which is empty, with a warning, if gnuplot is missing or fails.
std::vector<std::string> render_figures(const std::vector<Figure>& figures,
                                        const ReportOptions& options,
                                        const std::string& label_prefix,
                                        ReportDirectory& directory);

}  // namespace facelab
