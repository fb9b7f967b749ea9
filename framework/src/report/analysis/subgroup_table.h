#pragma once

#include "report/analysis/breakdown.h"

namespace facelab {

/// Returns one table for each attribute of `breakdowns`: every measure of each value, with its
/// counts and its interval, for the cells that `report: {where}` selects.
std::vector<Table> make_subgroup_tables(const Study& study,
                                        const std::vector<Breakdown>& breakdowns);

}  // namespace facelab
