// `report: {worst_over}`: the accuracy if a probe is correct only when it is correct at every value
// of a noise's swept parameter. It is at most the lowest of those values' accuracies.

#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/tables.h"

namespace facelab {

/// One pipeline under noises that differ only in the parameter.
struct WorstCase {
  Cells cells;
  Summary summary;  ///< Of the accuracy alone. A repeat is ok only if it is ok in all `cells`.
  Interval interval{};
};

/// Refuses a `worst_over` that no noise sweeps.
void check_worst_over(const Manifest& manifest);

/// Returns an empty list unless `worst_over` is set.
std::vector<WorstCase> compute_worst_cases(const Study& study);

/// `cases` must not be empty.
Table make_worst_case_table(const Study& study, const std::vector<WorstCase>& cases);

/// Plots `cases` against the noise's level, if that is swept and is not the parameter.
std::vector<Figure> make_worst_case_figures(const Study& study,
                                            const std::vector<WorstCase>& cases);

}  // namespace facelab
