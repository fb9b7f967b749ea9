// LaTeX floats for \input, which require the booktabs and graphicx packages. A float that is wider
// than a column spans the page, and is scaled down only if the page is narrower than `report`
// states.

#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/tables.h"

namespace facelab {

/// A table that is wider than the page is split by columns into stacked tabulars. One that is
/// longer than the page continues in further floats. Its label is `tab:<label_prefix>:<name>`.
std::string to_latex(const Table& table, const ReportOptions& options,
                     const std::string& label_prefix);

/// The label is `fig:<label_prefix>:<name>`.
std::string to_latex(const Figure& figure, const std::string& label_prefix);

/// Returns the plain `text` as one paragraph, which needs no package.
std::string format_latex_paragraph(const std::string& text);

}  // namespace facelab
