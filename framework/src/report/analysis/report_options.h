#pragma once

#include "measures/measures.h"

namespace facelab {

/// Refuses a `report` section with names that the grid lacks. Call it before running the grid.
void check_report_options(const Manifest& manifest, const MeasureSet& measures);

}  // namespace facelab
