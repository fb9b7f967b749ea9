#pragma once

#include "common/domain/record.h"
#include "common/support/dependencies.h"

namespace facelab {

/// What the feature cache stores about one step, to detect that its features are stale.
struct CacheRevision {
  Key salt;  ///< Part of the key of each sample's features.
  FileHashes data_files;
  Array inputs;   ///< A few samples, as columns, for detecting a changed step.
  Array outputs;  ///< The features of `inputs`, as columns.
};

}  // namespace facelab
