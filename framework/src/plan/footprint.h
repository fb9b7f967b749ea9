// An upper bound on the memory of pipelines, from the shapes of the data and the plugins' `needs`.
// It is deliberately coarse: it bounds each fit by a few matrices, and does not trace the runner.

#pragma once

#include <map>

#include "experiment/pipeline.h"
#include "facelab/memory_needs.h"

namespace facelab {

/// The sample counts of one training job.
struct JobShape {
  Format format;  ///< Before any step.
  double train_count = 0;
  double gallery_count = 0;  ///< 0 if the training samples are enrolled.
  double probe_count = 0;
  double class_count = 0;
  double largest_class_fraction = 0;
  bool corrupts_training = false;
  /// Under the protocol `pairs`: the samples of the tested and the validation fold, once for each
  /// side that they are on. Otherwise 0.
  double paired_count = 0;
  bool stores_scores = false;
  bool is_fusion_member = false;  ///< If so, it has inner folds even without `tune`.
};

/// Bytes of one or more pipelines on one training set.
struct Footprint {
  /// Keyed by what they hold, so that data which pipelines share counts once.
  using Allocations = std::map<Key, double>;

  Allocations data{};          ///< Samples and coordinates, held until the job ends.
  Allocations models{};        ///< Held until the pipeline has been tested.
  double transient = 0;        ///< The peak of any one fit or test, on top of those.
  bool has_proposals = false;  ///< A method proposes candidates, which need inner folds.

  /// Keeps the larger of two allocations with the same key.
  void merge(const Footprint& other);
  double compute_total() const;
};

/// Samples after a pipeline's fixed steps.
struct PreprocessedSize {
  Format format;
  bool is_bytes = false;   ///< They are stored as bytes, possibly with a gain and an offset.
  double bytes = 0;        ///< The peak while the steps run, without their input.
  double model_bytes = 0;  ///< What the steps keep, once for all jobs.
};

/// For `sample_count` samples of this `format`, on `thread_count` threads.
PreprocessedSize estimate_fixed_steps(const Pipeline& pipeline, const Format& format,
                                      double sample_count, double thread_count);

/// Declines a shape that exceeds a plugin's limits.
Footprint estimate_footprint(const Pipeline& pipeline, const JobShape& shape, double thread_count);

}  // namespace facelab
