#pragma once

#include "experiment/yaml_tree.h"
#include "facelab/parameter.h"

namespace facelab {

/// Replaces each range, such as `{from: 1, to: 9, step: 2}`, with the list of its values. Applies
/// to the numeric and filter `parameters` in the map `arguments`, and in its `tune`.
void expand_ranges(Node& arguments, const std::vector<Parameter>& parameters,
                   Diagnostics& diagnostics);

}  // namespace facelab
