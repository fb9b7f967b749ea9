#pragma once

#include "plan/inputs.h"
#include "plan/memory_budget.h"

namespace facelab {

/// An experiment with its data loaded and split. It is fully validated, and nothing is fitted yet.
class Plan {
 public:
  /// Throws InputError if the data are invalid, or if no cell fits in `memory_limit` bytes.
  Plan(Experiment experiment, double memory_limit, std::size_t thread_count = 1);

  const Experiment& experiment() const { return experiment_; }
  const std::vector<Dataset>& datasets() const { return datasets_; }
  const Manifest& manifest() const { return manifest_; }
  const Schedule& schedule() const { return schedule_; }
  const MemoryBudget& budget() const { return budget_; }

  const SplitSet& get_split_set(const TrainingJob& job) const {
    return manifest_.split_sets[job.split_set];
  }
  const Dataset& get_dataset(const TrainingJob& job) const {
    return datasets_[get_split_set(job).dataset];
  }
  /// Returns null without `learn_on`.
  const Dataset* get_training_dataset(const TrainingJob& job) const {
    return get_split_set(job).training_dataset != 0
               ? &datasets_[get_split_set(job).training_dataset]
               : nullptr;
  }
  const Split& get_split(const TrainingJob& job) const {
    return get_split_set(job).get_split(job.split);
  }
  /// Return the job's first pipeline and first noise. The others produce the same training set,
  /// unless the job has fusions.
  const Pipeline& get_pipeline(const TrainingJob& job) const {
    return experiment_.pipelines[schedule_.get_pipeline_indices(job)[0]];
  }
  const Chain& get_noise(const TrainingJob& job) const {
    return experiment_.noises[schedule_.get_noise_indices(job)[0]];
  }

 private:
  Plan(Experiment& experiment, Inputs inputs, double memory_limit, std::size_t thread_count);

  Experiment experiment_;
  std::vector<Dataset> datasets_;
  Manifest manifest_;
  Schedule schedule_;
  MemoryBudget budget_;
};

}  // namespace facelab
