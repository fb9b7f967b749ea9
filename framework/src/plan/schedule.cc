#include "plan/schedule.h"

#include <set>

#include "pipeline/corruption.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

/// Groups the indices in [0, count) by `get_key`, excluding those for which it returns nullopt.
std::vector<IndexList> group_by_key(
    std::size_t count, const std::function<std::optional<Key>(std::uint32_t)>& get_key) {
  std::vector<IndexList> groups;
  std::map<Key, std::size_t> group_indices;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::optional<Key> key = get_key(i);
    if (!key) continue;
    const auto [iterator, is_new] = group_indices.emplace(*key, groups.size());
    if (is_new) groups.emplace_back();
    groups[iterator->second].push_back(i);
  }
  return groups;
}

}  // namespace

Schedule::Schedule(const Experiment& experiment, const Manifest& manifest)
    : noise_count_(manifest.noises.size()), pipeline_count_(manifest.pipelines.size()) {
  for (const SplitSet& split_set : manifest.split_sets) {
    split_offsets_.push_back(split_offsets_.back() + split_set.count_all_splits());
  }
  noise_groups_ = group_by_key(noise_count_, [&](std::uint32_t i) -> std::optional<Key> {
    if (manifest.noises[i].canonical_index != i) return std::nullopt;
    return Corruption(experiment.noises[i], Side::kTrain).key();
  });
  std::set<Key> member_keys;
  for (const Pipeline& pipeline : experiment.pipelines) {
    for (const Pipeline& member : pipeline.members) member_keys.insert(member.compute_key());
  }
  const auto is_fused = [&](std::uint32_t i) {
    return experiment.pipelines[i].is_fusion() || member_keys.contains(manifest.pipelines[i].key);
  };
  const Key fusion_key = Key().with("fusion");
  pipeline_groups_ = group_by_key(pipeline_count_, [&](std::uint32_t i) {
    return is_fused(i) ? fusion_key : experiment.pipelines[i].compute_preparation_key();
  });

  std::map<Key, std::uint32_t> preprocessing_groups;
  for (std::uint32_t pipeline_group = 0; pipeline_group < pipeline_groups_.size();
       ++pipeline_group) {
    const std::uint32_t first = pipeline_groups_[pipeline_group][0];
    const Key fixed_steps_key =
        is_fused(first) ? fusion_key : compute_fixed_steps_key(experiment.pipelines[first]);
    for (std::uint32_t index = 0; index < manifest.split_sets.size(); ++index) {
      const SplitSet& split_set = manifest.split_sets[index];
      const std::uint32_t preprocessing_group =
          preprocessing_groups
              .emplace(fixed_steps_key.with(split_set.dataset, split_set.training_dataset,
                                            split_set.list_paired_samples()),
                       preprocessing_groups.size())
              .first->second;
      for (std::uint32_t split = 0; split < split_set.count_all_splits(); ++split) {
        for (std::uint32_t noise_group = 0; noise_group < noise_groups_.size(); ++noise_group) {
          jobs_.push_back({index, split, noise_group, pipeline_group, preprocessing_group});
        }
      }
    }
  }
  std::ranges::stable_sort(jobs_, {}, &TrainingJob::preprocessing_group);
}

std::vector<ResultId> Schedule::list_results(const TrainingJob& job) const {
  std::vector<ResultId> ids;
  for (const std::uint32_t noise : get_noise_indices(job)) {
    for (const std::uint32_t pipeline : get_pipeline_indices(job)) {
      ids.push_back({job.split_set, job.split, noise, pipeline});
    }
  }
  return ids;
}

std::vector<ResultId> Schedule::list_results(const ResultMask& selection) const {
  std::vector<ResultId> ids;
  for (const TrainingJob& job : jobs_) {
    std::ranges::copy_if(list_results(job), std::back_inserter(ids),
                         [&](const ResultId& id) { return selection[get_result_index(id)]; });
  }
  return ids;
}

ResultMask Schedule::select_all_results() const {
  ResultMask selection(result_count());
  for (const TrainingJob& job : jobs_) {
    for (const ResultId& id : list_results(job)) selection[get_result_index(id)] = true;
  }
  return selection;
}

}  // namespace facelab
