#pragma once

#include "report/analysis/tables.h"

namespace facelab {

/// The errors of one pipeline over all the noises of one dataset and protocol. A noise's error is
/// the mean over its nonzero levels. It is covered if all of those have results.
struct CorruptionSummary {
  Cell cell;            ///< Its noise is arbitrary.
  Cells covered_cells;  ///< Those of the covered noises.
  std::size_t covered_count = 0;
  std::size_t missing_count = 0;
  double clean_error = NAN;  ///< NaN if the grid has no clean cell.
  double mean_error = NAN;   ///< Over the covered noises.
  /// The mean over the covered noises of the error divided by that of `report: {reference}`. NaN
  /// without a reference, or if its error under one of them is 0 or missing.
  double mean_error_ratio = NAN;
};

/// Returns an empty list if no noise changes the samples.
std::vector<CorruptionSummary> compute_corruption_summaries(const Study& study);

/// Returns a table of each noise's error by pipeline, with the summaries, for each dataset and
/// protocol, and each swept value of `apply_to`. There are none unless there are several noises,
/// one with several levels.
std::vector<Table> make_corruption_tables(const Study& study);

}  // namespace facelab
