#pragma once

#include "common/domain/manifest.h"
#include "data/dataset.h"

namespace facelab {

/// Returns the manifest of a run: the labels of all elements of its grid, and the keys of its
/// results. `datasets` is ordered as in Inputs.
Manifest build_manifest(const Experiment& experiment, const std::vector<Dataset>& datasets,
                        std::vector<SplitSet> split_sets);

}  // namespace facelab
