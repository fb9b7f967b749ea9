#pragma once

#include "data/dataset.h"

namespace facelab {

/// Finds the test samples that would bias the result of a split: those with an exact duplicate in
/// the training set or the gallery, and those whose class is not enrolled. Counts both kinds,
/// excludes the duplicates if `split_set` requires it, and appends to `warnings`.
///
/// If each repeat has one split, probes whose class is not enrolled become unenrolled probes of an
/// open-set evaluation. In cross-validation they are an artifact of the folds, and count as errors.
void check_probes(SplitSet& split_set, const CombinedLabels& population,
                  std::vector<std::string>& warnings);

}  // namespace facelab
