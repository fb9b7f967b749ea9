#pragma once

#include "report/analysis/findings.h"
#include "report/analysis/tables.h"
#include "report/render/pictures.h"

namespace facelab {

/// The contents of report.html.
struct Page {
  std::vector<std::string> sentences;
  std::vector<Finding> findings;
  std::vector<Figure> figures;
  std::vector<std::string> svgs;  ///< For each figure; empty if it was not drawn.
  std::vector<Table> tables;      ///< The first is the overview.
  std::vector<Montage> montages;
  std::vector<std::string> warnings;  ///< About the results.
  std::vector<std::string> notes;     ///< About the report itself.
};

/// Returns a self-contained page. Its Content Security Policy allows only the table-sorting script.
std::string to_html(const Page& page, const Study& study);

}  // namespace facelab
