#pragma once

#include "common/domain/manifest.h"
#include "experiment/experiment.h"

namespace facelab {

/// Throws InputError if the experiment is a run.yaml whose recorded dataset fingerprints differ
/// from those in `manifest`.
void check_fingerprints(const Experiment& experiment, const Manifest& manifest);

/// Returns the text of run.yaml: an experiment file that reproduces the grid, with a `provenance`
/// section that records the software versions and the data.
std::string format_run_yaml(const Experiment& experiment, const Manifest& manifest);

}  // namespace facelab
