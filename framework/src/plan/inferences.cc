#include "plan/inferences.h"

#include <ranges>
#include <set>

#include "pipeline/corruption.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

/// Some samples, and a key for their version: the noise and the random stream that they have.
struct SampleVersions {
  Key version;
  IndexList indices;
};

/// Returns the corrupted samples that `pipeline`, a leaf of the result `id`, preprocesses. JobData
/// names the streams.
std::vector<SampleVersions> list_corrupted_samples(const Plan& plan, const ResultId& id,
                                                   const Pipeline& pipeline) {
  const SplitSet& split_set = plan.manifest().split_sets[id.split_set];
  const Split& split = split_set.get_split(id.split);
  const Chain& noise = plan.experiment().noises[id.noise];
  const Key train_key = Corruption(noise, Side::kTrain).compute_output_key();
  const Key test_key = Corruption(noise, Side::kTest).compute_output_key();
  std::vector<SampleVersions> samples;
  const auto add = [&](const Key& noise_key, std::string_view stream, const IndexList& indices) {
    if (noise_key != Key()) samples.push_back({noise_key.with(split.repeat, stream), indices});
  };

  const bool is_fitted = !split_set.has_pairs() || is_fitted_for_pairs(pipeline);
  IndexList training;
  if (is_fitted) {
    training = split.list_training_samples(plan.datasets()[split_set.dataset].size());
    training.append_range(split.gallery);
  }
  add(train_key, "", training);
  for (std::size_t i = 0; i < pipeline.augment.size(); ++i) {
    const Key augment_key =
        Corruption(pipeline.augment[i].noise, Side::kTrain).compute_output_key();
    for (Index copy = 0; copy < pipeline.augment[i].copy_count; ++copy)
      add(train_key.with(augment_key, i, copy), "augment", training);
  }
  if (!split_set.has_pairs()) {
    add(test_key, "", split.list_probes());
    if (pipeline.tunes_on_noise) add(test_key, "validation", training);
    return samples;
  }
  IndexList folds = split_set.list_validation_folds(split, is_fitted);
  folds.resize(std::min<std::size_t>(folds.size(), 1));
  folds.push_back(split.fold);
  for (const std::uint32_t fold : folds) {
    add(train_key, "reference", split_set.get_pairs(split.repeat, fold).references);
    add(test_key, "", split_set.get_pairs(split.repeat, fold).probes);
  }
  return samples;
}

/// Simulates the feature cache.
class InferenceCounter {
 public:
  explicit InferenceCounter(const Plan& plan) : plan_(plan) {}

  /// Returns the number of inferences of the result `id`, of `job`, that no earlier call counted.
  std::size_t count_new(const TrainingJob& job, const ResultId& id, const Pipeline& leaf) {
    std::vector<SampleVersions> samples = list_corrupted_samples(plan_, id, leaf);
    const SplitSet& split_set = plan_.get_split_set(job);
    const Dataset* other = plan_.get_training_dataset(job);
    const std::size_t size = plan_.get_dataset(job).size() + (other != nullptr ? other->size() : 0);
    if (preprocessing_groups_.insert(compute_fixed_steps_key(leaf).with(job.preprocessing_group))
            .second) {
      samples.push_back({Key(), split_set.has_pairs()
                                    ? split_set.list_paired_samples()
                                    : IndexList(std::from_range, std::views::iota(0UZ, size))});
    }
    std::size_t count = 0;
    Key steps_key = Key().with(split_set.dataset, split_set.training_dataset);
    for (const PluginSpecPtr& step : get_fixed_steps(leaf.preprocess)) {
      steps_key = steps_key.with(step->compute_key());
      if (!step->role<Preprocessor>().is_costly) continue;
      for (const auto& [version, indices] : samples) {
        std::vector<bool>& is_cached =
            cache_.try_emplace(steps_key.with(version), size).first->second;
        for (const std::uint32_t i : indices) {
          count += is_cached[i] ? 0 : 1;
          is_cached[i] = true;
        }
      }
    }
    return count;
  }

 private:
  const Plan& plan_;
  std::set<Key> preprocessing_groups_;  // Those whose clean samples are counted.
  std::map<Key, std::vector<bool>> cache_;
};

}  // namespace

bool has_costly_step(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.list_leaves(), [](const Pipeline& leaf) {
    return std::ranges::any_of(get_fixed_steps(leaf.preprocess), [](const PluginSpecPtr& step) {
      return step->role<Preprocessor>().is_costly;
    });
  });
}

bool has_costly_step(const Plan& plan, const TrainingJob& job) {
  return std::ranges::any_of(plan.schedule().get_pipeline_indices(job), [&](std::uint32_t i) {
    return has_costly_step(plan.experiment().pipelines[i]);
  });
}

std::vector<std::size_t> count_inferences(const Plan& plan, const ResultMask& selection) {
  std::vector<std::size_t> counts(selection.size());
  InferenceCounter counter(plan);
  for (const TrainingJob& job : plan.schedule().jobs()) {
    if (!has_costly_step(plan, job)) continue;
    const auto& skip_reasons = plan.budget().get_skip_reasons(plan, job);
    for (const ResultId& id : plan.schedule().list_results(job)) {
      const std::size_t index = plan.schedule().get_result_index(id);
      if (!selection[index] || skip_reasons.contains(id.pipeline)) continue;
      for (const Pipeline& leaf : plan.experiment().pipelines[id.pipeline].list_leaves())
        counts[index] += counter.count_new(job, id, leaf);
    }
  }
  return counts;
}

}  // namespace facelab
