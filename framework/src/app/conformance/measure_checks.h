#pragma once

#include "app/conformance/checks.h"

namespace facelab {

/// Returns the checks of a plugin of the kind `measure`. The others depend on the first.
std::vector<Check> list_measure_checks(const LoadedPlugin& plugin);

}  // namespace facelab
