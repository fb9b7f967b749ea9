#pragma once

#include "data/dataset.h"

namespace facelab {

/// Throws InputError if a noise or a step of `experiment` cannot apply to `dataset`, which was read
/// from `source`. Adds a warning to the dataset if a network will resize its images.
void check_applicability(const Experiment& experiment, Dataset& dataset,
                         const DatasetSource& source);

}  // namespace facelab
