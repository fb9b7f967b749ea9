#pragma once

#include "common/domain/manifest.h"
#include "experiment/experiment.h"

namespace facelab {

/// Fills in `manifest.scripts`, without salts, and the indices into it of each noise and pipeline.
void add_script_variants(const Experiment& experiment, Manifest& manifest);

}  // namespace facelab
