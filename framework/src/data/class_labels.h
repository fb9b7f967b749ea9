#pragma once

// Handles labels that would otherwise silently form a spurious class.

#include "common/dataset_metadata.h"

namespace facelab {

/// Rewrites the label `1.0` as `1` if both occur.
void merge_integer_labels(SampleList& samples);

/// Throws InputError if a class is a missing-value marker such as `#N/A`, unless the `where` of
/// `settings` lists that value.
void check_missing_labels(const Attribute& classes, const SampleList& samples,
                          const Settings& settings);

}  // namespace facelab
