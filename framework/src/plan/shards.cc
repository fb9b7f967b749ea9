#include "plan/shards.h"

#include <set>

#include <boost/pending/disjoint_sets.hpp>

#include "pipeline/corruption.h"
#include "plan/estimates.h"
#include "plan/inferences.h"

namespace facelab {
namespace {

/// The results of one job under some noises, or of several jobs, which one shard computes.
struct ShardUnit {
  std::vector<std::pair<const TrainingJob*, std::uint32_t>> job_noises{};
  double position = 0;  ///< The fraction of its list's work that precedes its midpoint.
};
using ShardUnits = std::vector<ShardUnit>;

/// Returns an identifier for each noise, which is equal for noises that share corrupted samples, as
/// those that differ only in `apply_to` do. It is nullopt for a noise that changes no sample.
std::vector<std::optional<std::size_t>> group_noises_by_output(const std::vector<Chain>& noises) {
  boost::disjoint_sets_with_storage<> sets(noises.size());
  std::map<Key, std::size_t> first_noises;
  std::vector<std::optional<std::size_t>> groups(noises.size());
  for (std::size_t i = 0; i < noises.size(); ++i) {
    for (const Side side : {Side::kTrain, Side::kTest}) {
      const Key key = Corruption(noises[i], side).compute_output_key();
      if (key == Key()) continue;
      sets.union_set(i, first_noises.emplace(key, i).first->second);
      groups[i] = i;
    }
  }
  for (std::optional<std::size_t>& group : groups) {
    if (group) group = sets.find_set(*group);
  }
  return groups;
}

/// Returns the units that are divided by noise, and those that are divided by job. An inference and
/// a multiplication have no known ratio, so each shard gets its fraction of both lists.
std::array<ShardUnits, 2> list_shard_units(const Plan& plan, std::size_t shard_count) {
  const auto noise_groups = group_noises_by_output(plan.experiment().noises);
  std::set distinct_groups(std::from_range, noise_groups);
  distinct_groups.erase(std::nullopt);
  // Repeats share corrupted images only under a noise that draws no random numbers.
  const bool divides_repeats = distinct_groups.size() < shard_count;
  std::map<std::array<std::size_t, 3>, ShardUnit> units_by_noise;  // And by dataset and repeat.
  ShardUnits job_units;
  double total_work = 0;
  for (const TrainingJob& job : plan.schedule().jobs()) {
    const bool is_costly = has_costly_step(plan, job);
    const WorkEstimate work = estimate_work(plan, job);
    const double previous_work = total_work;
    for (const std::uint32_t noise : plan.schedule().get_noise_indices(job)) {
      if (const auto group = noise_groups[noise]; group && is_costly) {
        const Split& split = plan.get_split(job);
        units_by_noise[{*group, plan.get_split_set(job).dataset,
                        divides_repeats ? split.repeat : 0}]
            .job_noises.emplace_back(&job, noise);
        continue;
      }
      // Half of the fit is on each side of the tests, so that a boundary seldom repeats a long fit.
      job_units.push_back({{{&job, noise}}, total_work + (work.fit + work.test) / 2});
      total_work += work.test;
    }
    if (total_work > previous_work) total_work += work.fit;
  }
  for (ShardUnit& unit : job_units) unit.position /= total_work;

  ShardUnits noise_units;
  double probe_count = 0;
  for (auto& [key, unit] : units_by_noise) {
    const double previous_count = probe_count;
    for (const auto& [job, noise] : unit.job_noises)
      probe_count += static_cast<double>(plan.get_split(*job).test.size());
    noise_units.push_back({std::move(unit.job_noises), (previous_count + probe_count) / 2});
  }
  for (ShardUnit& unit : noise_units) unit.position /= probe_count;
  return {std::move(noise_units), std::move(job_units)};
}

}  // namespace

ResultMask select_shard_results(const Plan& plan, Shard shard) {
  const Schedule& schedule = plan.schedule();
  if (shard.is_whole_run()) return schedule.select_all_results();
  ResultMask selection(schedule.result_count());
  for (const ShardUnits& units : list_shard_units(plan, shard.count)) {
    for (const auto& [job_noises, position] : units) {
      if (std::min(static_cast<std::uint32_t>(position * shard.count) + 1, shard.count) !=
          shard.index)
        continue;
      for (const auto& [job, noise] : job_noises) {
        for (const std::uint32_t pipeline : schedule.get_pipeline_indices(*job))
          selection[schedule.get_result_index({job->split_set, job->split, noise, pipeline})] =
              true;
      }
    }
  }
  return selection;
}

std::size_t count_useful_shards(const Plan& plan) {
  const auto [noise_units, job_units] =
      list_shard_units(plan, std::numeric_limits<std::size_t>::max());
  return std::max(noise_units.size(), job_units.size());
}

}  // namespace facelab
