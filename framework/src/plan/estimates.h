#pragma once

// Rough sizes of the work, from the shapes of the data alone.

#include "plan/plan.h"

namespace facelab {

/// Whether the job takes its Gram matrix of clean samples from that of the whole dataset. That
/// changes the rounding of doubles, so it may depend only on what is in a result's key.
/// `format` is what the job's fixed steps give.
bool uses_dataset_gram(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline,
                       const Format& format);

/// How many of its pipelines a job fits before it tests them.
std::size_t count_models_per_batch(const Plan& plan, const TrainingJob& job);

/// A job's approximate multiplication counts, for progress and for balancing shards.
struct WorkEstimate {
  double fit;
  double test;  ///< Under one noise.
  double total;
};

/// Excludes the inferences of costly steps; see inferences.h.
WorkEstimate estimate_work(const Plan& plan, const TrainingJob& job);

}  // namespace facelab
