#pragma once

#include "data/dataset.h"

namespace facelab {

/// An experiment's datasets and their splits. `datasets` is ordered as Experiment::sources followed
/// by Experiment::training_sources.
struct Inputs {
  std::vector<Dataset> datasets;
  std::vector<SplitSet> split_sets;
};

/// Loads and splits all datasets, which may occupy `memory_limit` bytes in total. Throws one
/// InputError that lists the errors of all datasets.
Inputs load_inputs(const Experiment& experiment, double memory_limit);

}  // namespace facelab
