#pragma once

#include <string>

#include "report/analysis/study.h"

namespace facelab {

/// Returns a paragraph of plain text for a paper's methods section. It states the data, protocols,
/// noises, tuning and significance tests of the whole run, regardless of `report: {where}`.
std::string describe_methods(const Study& study);

}  // namespace facelab
