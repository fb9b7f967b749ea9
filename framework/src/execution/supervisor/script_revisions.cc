#include "execution/supervisor/script_revisions.h"

#include <random>

#include "common/support/atomic_file.h"
#include "common/support/console.h"
#include "common/support/stop_requests.h"
#include "common/support/tolerance.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::string_view kRerunAdvice =
    "Run all shards again; those that are up to date reuse their results.";

bool have_equal_outputs(const Record& actual, const Record& expected, double tolerance) {
  using namespace record_arrays;
  const auto are_scores_close = [&](ArrayName<double> name) {
    return are_close(actual.arrays.get(name), expected.arrays.get(name), tolerance);
  };
  return actual.status == expected.status && actual.fit.dimensions == expected.fit.dimensions &&
         actual.fit.chosen_settings == expected.fit.chosen_settings &&
         std::ranges::equal(actual.arrays.get(kPredictedClasses),
                            expected.arrays.get(kPredictedClasses)) &&
         std::ranges::all_of(std::array{kPredictedScores, kMissedScores, kUnenrolledScores,
                                        kPairScores, kValidationScores},
                             are_scores_close);
}

ScriptRevision create_revision(ScriptRevision script) {
  std::random_device entropy;
  script.salt = Key().with(entropy(), entropy(), entropy(), entropy());
  script.data_files = get_data_files(script.plugin);
  return script;
}

/// Finds, for each script variant, the latest revision that has a result in the selection.
class RevisionSearch {
 public:
  /// The stored result that must be reproduced.
  struct Check {
    ResultId id{};
    Record expected{};
    int priority = 0;  ///< 0 if there is no stored result.
  };

  RevisionSearch(const Plan& plan, const ResultMask& selection, Manifest& manifest)
      : plan_(plan),
        selection_(selection),
        manifest_(manifest),
        fallbacks_(manifest.scripts),
        checks_(manifest.scripts.size()) {
    std::ranges::transform(fallbacks_, fallbacks_.begin(), create_revision);
    manifest_.scripts = fallbacks_;
  }

  /// Call with the latest run first, since its list of data files is the most complete.
  void visit_run(const Store& store, const Manifest& earlier, bool is_repeated_run) {
    // If the same grid stored no result under a salt, no run did. Reusing it keeps the run's id.
    const bool reuses_salts =
        is_repeated_run && std::ranges::none_of(earlier.scripts, [this](const auto& script) {
          return is_stale(script);
        });
    Key salts;
    bool has_candidates = false;
    for (std::size_t i = 0; i < checks_.size(); ++i) {
      ScriptRevision& script = manifest_.scripts[i];
      const auto found =
          std::ranges::find(earlier.scripts, script.variant, &ScriptRevision::variant);
      if (checks_[i].priority == 0 && found != earlier.scripts.end() && !is_stale(*found)) {
        script = *found;
        merge_file_hashes(script.data_files, get_data_files(script.plugin));
        has_candidates = true;
        if (reuses_salts) fallbacks_[i].salt = script.salt;
      }
      salts = salts.with(script.salt);
    }
    if (has_candidates && searched_.emplace(&store, salts).second) find_checks(store);
    for (std::size_t i = 0; i < checks_.size(); ++i) {
      if (checks_[i].priority == 0) manifest_.scripts[i] = fallbacks_[i];
    }
  }

  const std::vector<Check>& get_checks() const { return checks_; }

 private:
  bool is_stale(const ScriptRevision& script) {
    if (!find_changed_files(script.data_files, rehash_files(script.data_files)).empty())
      stale_salts_.insert(script.salt);
    return stale_salts_.contains(script.salt);
  }

  /// Prefers a result that fits the memory budget, and then one that has scores.
  void find_checks(const Store& store) {
    for (const TrainingJob& job : plan_.schedule().jobs()) {
      const auto& skip_reasons = plan_.budget().get_skip_reasons(plan_, job);
      for (const ResultId& id : plan_.schedule().list_results(job)) {
        if (!selection_[plan_.schedule().get_result_index(id)]) continue;
        const int max_priority = skip_reasons.contains(id.pipeline) ? 2 : 4;
        for (const std::uint32_t i : manifest_.get_script_indices(id)) {
          if (checks_[i].priority >= max_priority) continue;
          const Key key = manifest_.compute_record_key(id);
          if (store.get_state(key) != Store::State::kDone) break;
          Record record = store.find_record(key).value();
          const int priority = max_priority - (record.status == Status::kOk ? 0 : 1);
          if (priority > checks_[i].priority) checks_[i] = {id, std::move(record), priority};
        }
      }
    }
  }

  const Plan& plan_;
  const ResultMask& selection_;
  Manifest& manifest_;
  std::vector<ScriptRevision> fallbacks_;
  std::vector<Check> checks_;
  std::set<Key> stale_salts_;
  std::set<std::pair<const Store*, Key>> searched_;
};

std::vector<ResultId> list_script_results(const Manifest& manifest) {
  std::vector<ResultId> ids;
  for (ResultId id; id.split_set < manifest.split_sets.size(); ++id.split_set) {
    for (id.split = 0; id.split < manifest.split_sets[id.split_set].count_all_splits();
         ++id.split) {
      for (id.noise = 0; id.noise < manifest.noises.size(); ++id.noise) {
        for (id.pipeline = 0; id.pipeline < manifest.pipelines.size(); ++id.pipeline) {
          if (!manifest.get_script_indices(id).empty()) ids.push_back(id);
        }
      }
    }
  }
  return ids;
}

using ShardManifests = std::map<std::filesystem::path, Manifest>;

void merge_revisions(const ShardManifests& shards, Manifest& manifest) {
  for (std::size_t i = 0; i < manifest.scripts.size(); ++i) {
    ScriptRevision& script = manifest.scripts[i];
    script.salt = {};
    for (const auto& [file, shard] : shards) {
      const ScriptRevision& revision = shard.scripts.at(i);
      const auto changed = find_changed_files(script.data_files, revision.data_files);
      if (!changed.empty()) {
        refuse("{}: the script '{}' read another version of {} than in an earlier shard. {}",
               file.string(), script.name, join_truncated(changed), kRerunAdvice);
      }
      merge_file_hashes(script.data_files, revision.data_files);
      script.salt = script.salt.with(revision.salt);
    }
  }
}

}  // namespace

ResultMask add_common_results(const Plan& plan, ResultMask selection) {
  const Schedule& schedule = plan.schedule();
  std::set<std::uint32_t> variants;
  for (const ResultId& id : schedule.list_results(selection))
    variants.insert_range(plan.manifest().get_script_indices(id));
  for (const TrainingJob& job : schedule.jobs()) {
    if (variants.empty()) break;
    for (const ResultId& id : schedule.list_results(job)) {
      for (const std::uint32_t i : plan.manifest().get_script_indices(id)) {
        if (variants.erase(i) > 0) selection[schedule.get_result_index(id)] = true;
      }
    }
  }
  return selection;
}

int select_script_revisions(const Plan& plan, const ResultMask& selection,
                            std::span<const Store* const> stores, const ExecutionLimits& limits,
                            Manifest& manifest) {
  if (manifest.scripts.empty()) return 0;
  RevisionSearch search(plan, selection, manifest);
  bool is_latest = true;
  for (const Store* store : stores) {
    store->begin_transaction();
    store->for_each_manifest([&](const Manifest& earlier) {
      search.visit_run(*store, earlier,
                       is_latest && earlier.compute_grid_key() == manifest.compute_grid_key());
      is_latest = false;
    });
    is_latest = false;
  }

  const auto& checks = search.get_checks();
  ResultMask checked_results(selection.size());
  for (const auto& check : checks) {
    if (check.priority > 0) checked_results[plan.schedule().get_result_index(check.id)] = true;
  }
  if (!std::ranges::contains(checked_results, true)) return 0;
  const TemporaryDirectory directory;
  Store recomputed(directory.path() / "checks.sqlite", Store::Access::kWrite);
  supervise_workers(plan, checked_results, limits, manifest, recomputed);
  if (get_stop_signal() != 0) return get_stop_signal();

  std::vector<ScriptRevision> scripts = manifest.scripts;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    if (checks[i].priority == 0) continue;
    const Record actual = recomputed.find_record(manifest.compute_record_key(checks[i].id)).value();
    if (have_equal_outputs(actual, checks[i].expected, kRecomputeTolerance)) continue;
    inform(fmt::format("A stored result of '{}' was not reproduced, so its results are recomputed.",
                       scripts[i].name));
    scripts[i] = create_revision(scripts[i]);
  }
  manifest.scripts = std::move(scripts);
  return 0;
}

void check_data_files(const Manifest& manifest) {
  FileHashes files;
  for (const ScriptRevision& script : manifest.scripts) merge_file_hashes(files, script.data_files);
  const auto changed = find_changed_files(files, rehash_files(files, hash_file));
  if (!changed.empty())
    fail("{}, which a script reads, changed during the run. Run again", join_truncated(changed));
}

void merge_script_results(const std::set<std::filesystem::path>& shard_files, Manifest& manifest,
                          Store& target) {
  if (manifest.scripts.empty()) return;
  ShardManifests shards;
  std::set<std::string> kernels;
  for (const std::filesystem::path& file : shard_files) {
    std::optional<Manifest> shard = Store(file, Store::Access::kRead).find_latest_manifest();
    if (shard && shard->shard_count > 0) kernels.insert((shards[file] = std::move(*shard)).blas);
  }
  merge_revisions(shards, manifest);
  // An iterative fit can amplify the rounding differences between BLAS kernels without bound.
  const bool compares_results = kernels.size() == 1;
  const std::vector<ResultId> ids = list_script_results(manifest);
  for (const auto& [file, shard] : shards) {
    const Store store(file, Store::Access::kRead);
    store.begin_transaction();
    for (const ResultId& id : ids) {
      const Key source_key = shard.compute_record_key(id);
      const Key target_key = manifest.compute_record_key(id);
      if (compares_results && store.get_state(source_key) == Store::State::kDone &&
          target.get_state(target_key) == Store::State::kDone &&
          !have_equal_outputs(store.find_record(source_key).value(),
                              target.find_record(target_key).value(), kErrorTolerance)) {
        std::vector<std::string> names;
        for (const std::uint32_t i : manifest.get_script_indices(id))
          names.push_back(manifest.scripts[i].name);
        refuse(
            "{}: a result of the script '{}' differs from the same result in an earlier shard: a "
            "file that it reads has changed, or it is not deterministic. {}",
            file.string(), join(names, "' or '"), kRerunAdvice);
      }
      target.copy_result(store, shard, manifest, id);
    }
  }
}

}  // namespace facelab
