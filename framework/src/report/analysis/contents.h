// Selects the figures and tables of a report.

#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/ranks.h"
#include "report/analysis/worst_case.h"

namespace facelab {

/// What the CSV files, the tables and the figures all show, so that it is computed once.
struct Analyses {
  std::vector<Ranking> rankings;
  std::vector<Breakdown> breakdowns;
  std::vector<WorstCase> worst_cases;
};

/// Both append a note to `notes` if a limit on the number omits any. The first table is the
/// overview.
std::vector<Figure> choose_figures(const Study& study, const Analyses& analyses,
                                   std::vector<std::string>& notes);
std::vector<Table> choose_tables(const Study& study, const Analyses& analyses,
                                 std::vector<std::string>& notes);

}  // namespace facelab
