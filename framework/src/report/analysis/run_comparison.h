// Joins the cells of two runs, for `facelab compare`.
#pragma once

#include "report/analysis/results.h"

namespace facelab {

/// One measure of one cell, in either run or in both.
struct CellDifference {
  std::optional<Cell> first;
  std::optional<Cell> second;
  std::string measure;
  double first_mean = NAN;
  double second_mean = NAN;
  PairedTest test{};    ///< Of the second minus the first.
  double p_holm = NAN;  ///< Adjusted over all tested cells, for each measure.
  std::string test_name{};
  std::string note{};  ///< What differs between the two cells, and why there is no test.
};

/// Returns the accuracy, and each other measure that both runs name, for each cell. Cells are
/// joined if all their key columns are equal or, among the rest, if only the settings of a
/// component differ and the match is unique. They are tested if they have the same samples and
/// splits.
std::vector<CellDifference> compare_runs(const Results& first, const Results& second);

}  // namespace facelab
