#pragma once

#include "common/domain/manifest.h"
#include "experiment/experiment.h"

namespace facelab {

/// A unit of work: one training set with one preprocessing, and all results that share it. The
/// members are indices.
struct TrainingJob {
  std::uint32_t split_set = 0;
  std::uint32_t split = 0;
  std::uint32_t noise_group = 0;
  std::uint32_t pipeline_group = 0;
  /// Equal for jobs with the same datasets and stateless preprocessing steps.
  std::uint32_t preprocessing_group = 0;
};

/// A selection of results, indexed by Schedule::get_result_index().
using ResultMask = std::vector<bool>;

/// The results of a grid, grouped into jobs.
class Schedule {
 public:
  /// Groups the results of `manifest`, whose number PlanLimits has already checked.
  Schedule(const Experiment& experiment, const Manifest& manifest);

  /// Jobs with the same `preprocessing_group` are contiguous.
  const std::vector<TrainingJob>& jobs() const { return jobs_; }
  /// Returns the distinct noises of `job`, which all produce the same training set.
  const IndexList& get_noise_indices(const TrainingJob& job) const {
    return noise_groups_[job.noise_group];
  }
  /// Returns the pipelines of `job`, which all have the same preprocessing and augmentation, or
  /// else are all the fusions and the pipelines that are also their members.
  const IndexList& get_pipeline_indices(const TrainingJob& job) const {
    return pipeline_groups_[job.pipeline_group];
  }
  std::vector<ResultId> list_results(const TrainingJob& job) const;
  /// Returns the results of all jobs that are in `selection`.
  std::vector<ResultId> list_results(const ResultMask& selection) const;
  /// Selects the results of all jobs, which omit the noises that duplicate another.
  ResultMask select_all_results() const;

  /// Returns the linear index of the result `id`, in [0, result_count()).
  std::size_t get_result_index(const ResultId& id) const {
    return ((split_offsets_[id.split_set] + id.split) * noise_count_ + id.noise) * pipeline_count_ +
           id.pipeline;
  }
  std::size_t result_count() const {
    return split_offsets_.back() * noise_count_ * pipeline_count_;
  }

 private:
  std::size_t noise_count_;
  std::size_t pipeline_count_;
  std::vector<std::size_t> split_offsets_ = {0};
  std::vector<IndexList> noise_groups_;
  std::vector<IndexList> pipeline_groups_;
  std::vector<TrainingJob> jobs_;
};

}  // namespace facelab
