#pragma once

#include "common/domain/shard.h"
#include "plan/plan.h"

namespace facelab {

/// Selects the results of `shard`, about 1 / shard.count of the work.
///
/// The results that run a costly step on corrupted samples are divided by noise and dataset, so
/// that no two shards infer the same corrupted image; with fewer noises than shards, also by
/// repeat. The others are divided into contiguous ranges of jobs, which keeps shared computations
/// in one shard; a job that mostly tests is split between noises.
ResultMask select_shard_results(const Plan& plan, Shard shard);

/// Returns the largest number of shards among which the results could be divided.
std::size_t count_useful_shards(const Plan& plan);

}  // namespace facelab
