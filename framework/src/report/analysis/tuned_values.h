#pragma once

#include <optional>

#include "report/analysis/tables.h"

namespace facelab {

/// Tabulates the most frequent value of each tuned parameter, for the cells of the overview table.
/// Returns nullopt if none of them is tuned, or if `report: {tuned_values: cells}` is set.
std::optional<Table> make_tuned_values_table(const Study& study);

/// Returns the names of the parameters that tuning selected in `cell`, as in a sentence.
std::vector<std::string> list_tuned_parameters(const Study& study, Cell cell);

}  // namespace facelab
