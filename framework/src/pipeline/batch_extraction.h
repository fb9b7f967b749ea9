#pragma once

#include "data/samples/batch.h"
#include "experiment/plugin_spec.h"

namespace facelab {

/// With `single_process`, one batch is prepared and one is stored while a third is computed.
inline constexpr Index kPipelinedBatchCount = 3;

/// Returns the features (feature_count × samples.size()) from `step`, a script with BatchTraits.
/// `step_key` identifies the step and the input format in the feature cache.
///
/// Each batch is a consecutive range of `samples`, and is cached as a whole. A GPU's rounding
/// depends on the batch, so the features would otherwise depend on the contents of the cache.
arma::mat extract_in_batches(const Batch& samples, const PluginSpec& step, const Key& step_key);

}  // namespace facelab
