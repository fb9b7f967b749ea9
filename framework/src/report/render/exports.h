#pragma once

#include <set>

#include "report/analysis/results.h"
#include "report/report_directory.h"

namespace facelab {

/// Writes predictions.csv, splits.csv and the `.npy` arrays, each if `options` requests it. Returns
/// the error messages of the exports that failed during the run.
std::set<std::string> write_exports(const Results& results, const ReportOptions& options,
                                    ReportDirectory& directory);

}  // namespace facelab
