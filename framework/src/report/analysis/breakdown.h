#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/subgroup_estimates.h"
#include "report/analysis/tables.h"

namespace facelab {

/// The measures for each value of an attribute, under one test condition.
struct Breakdown {
  struct Subgroup {
    std::string value;
    std::size_t unscored_duplicates = 0;
    std::vector<SubgroupEstimate> estimates;  ///< For each of `measures`.

    const Estimate& accuracy() const { return estimates[0].estimate; }
  };

  std::string attribute;
  TestCondition condition;
  /// Indices into the MeasureSet: `accuracy`, the others of `report: {measures}` that depend on the
  /// probes and, if the grid has pairs, `fmr` and `fnmr`.
  std::vector<std::size_t> measures;

  /// The cells whose repeats are all ok, each with its tested values in natural order.
  std::vector<std::pair<Cell, std::vector<Subgroup>>> cells{};

  /// Returns the worst mean of `measures[position]` among `subgroups`, divided by the best. NaN
  /// unless two of them have a value, and the best is above 0. The empty value is ignored.
  static double compute_worst_to_best(const std::vector<Subgroup>& subgroups, std::size_t position,
                                      const MeasureDefinition& measure);
};

/// Returns one for each attribute in `report: {by}` and each condition whose dataset has it.
std::vector<Breakdown> compute_breakdowns(const Study& study);

Table make_breakdown_table(const Study& study, const Breakdown& breakdown);
Figure make_breakdown_figure(const Study& study, const Breakdown& breakdown);

}  // namespace facelab
