#pragma once

// Limits on the totals of an experiment, where sweeps, repeats, folds and samples multiply.

#include "common/domain/manifest.h"
#include "data/dataset.h"

namespace facelab {

/// Returns the bytes that the values and the metadata occupy for the whole run.
double estimate_resident_bytes(const Dataset& dataset);
/// Returns the bytes that `split` occupies in the plan and in the serialized manifest.
double estimate_resident_bytes(const Split& split);
double estimate_resident_bytes(const PairList& pairs);

/// Accumulates the size of a plan before its splits are generated.
class PlanLimits {
 public:
  PlanLimits(const Experiment& experiment, double memory_limit)
      : experiment_(experiment), memory_limit_(memory_limit) {}

  void add_dataset(const Dataset& dataset) { bytes_ += estimate_resident_bytes(dataset); }
  /// Counts `split_set` as if its splits were generated `repeat_count` times.
  void add_split_set(const SplitSet& split_set, Index repeat_count);
  /// Throws InputError, naming the limit, if a total exceeds one.
  void check_totals() const;

 private:
  const Experiment& experiment_;
  double memory_limit_;
  double split_count_ = 0;
  double index_count_ = 0;
  double bytes_ = 0;
};

/// Refuses a run whose score matrices, if it stores them, exceed the limit for one split or for
/// all.
void check_stored_scores(const Manifest& manifest);

}  // namespace facelab
