#include "execution/supervisor/supervisor.h"

#include <set>

#include "common/store/encoding.h"
#include "common/support/console.h"
#include "common/support/stop_requests.h"
#include "execution/supervisor/run_progress.h"
#include "execution/supervisor/worker_process.h"
#include "experiment/script/script.h"

namespace facelab {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kCommitInterval = std::chrono::seconds(1);

class Supervisor {
 public:
  Supervisor(const Plan& plan, const ExecutionLimits& limits, Manifest& manifest, Store& store)
      : plan_(plan),
        jobs_(plan.schedule().jobs()),
        limits_(limits),
        manifest_(manifest),
        store_(store),
        pending_(plan.schedule().result_count()) {}

  ExecutionSummary run(const ResultMask& selection) {
    const StopSignalGuard stop_signal_guard;
    find_pending_results(selection);
    progress_ = std::make_unique<RunProgress>(plan_, pending_);
    while (count_remaining() > 0 && get_stop_signal() == 0) {
      const std::size_t previous_count = count_remaining();
      const WorkerExit worker_exit =
          run_worker(jobs_, select_next_round(), limits_.job_concurrency);
      for (const Activity& activity : worker_exit.active_activities) retry_in_isolation(activity);
      if (count_remaining() == previous_count && get_stop_signal() == 0) {
        commit();
        fail("the worker process {} outside any cell", worker_exit.description);
      }
    }
    commit();
    if (count_remaining() > 0) summary_.stop_signal = get_stop_signal();
    return summary_;
  }

 private:
  struct WorkerExit {
    std::string description;
    std::vector<Activity> active_activities;  // Empty unless the worker crashed.
  };

  std::size_t count_remaining() const {
    return summary_.total_count - summary_.reused_count - summary_.computed_count;
  }
  bool is_pending(const ResultId& id) const {
    return pending_[plan_.schedule().get_result_index(id)];
  }

  /// A result is never committed without the data files that it was computed from.
  void commit() {
    if (std::exchange(is_manifest_dirty_, false)) store_.replace_manifest(manifest_);
    store_.commit();
  }

  void find_pending_results(const ResultMask& selection) {
    store_.begin_transaction();
    for (const TrainingJob& job : jobs_) {
      const auto& skip_reasons = plan_.budget().get_skip_reasons(plan_, job);
      for (const ResultId& id : plan_.schedule().list_results(job)) {
        if (!selection[plan_.schedule().get_result_index(id)]) continue;
        ++summary_.total_count;
        if (is_stored(manifest_, id, store_)) {
          ++summary_.reused_count;
        } else if (const auto skip_reason = skip_reasons.find(id.pipeline);
                   skip_reason != skip_reasons.end()) {
          // Marked for retry like a failure, so that a run with more memory computes it.
          store_.put(manifest_.compute_record_key(id), true,
                     encode(Record{Status::kSkipped, skip_reason->second}));
          ++summary_.computed_count;
        } else {
          pending_[plan_.schedule().get_result_index(id)] = true;
        }
      }
    }
  }

  /// Defers the pipelines that have crashed or timed out, so that they do not interrupt the others.
  ResultMask select_next_round() const {
    if (deferred_pipelines_.empty()) return pending_;
    ResultMask round = pending_;
    for (const TrainingJob& job : jobs_) {
      for (const ResultId& id : plan_.schedule().list_results(job)) {
        if (deferred_pipelines_.contains(id.pipeline))
          round[plan_.schedule().get_result_index(id)] = false;
      }
    }
    return std::ranges::contains(round, true) ? round : pending_;
  }

  void store_result(const WorkerProcess::Result& result) {
    if (!result.data_files.empty()) {
      const auto files = decode<std::vector<FileHashes>>(result.data_files);
      for (std::size_t i = 0; i < files.size(); ++i)
        is_manifest_dirty_ |= merge_file_hashes(manifest_.scripts.at(i).data_files, files[i]);
    }
    store_.put(manifest_.compute_record_key(result.id), result.is_failed, result.record);
    if (!result.artifacts.empty()) {
      store_.put(manifest_.compute_artifacts_key(result.id),
                 result.is_failed || result.lacks_artifacts, result.artifacts);
      if (result.lacks_artifacts) {
        const std::string error = decode<Artifacts>(result.artifacts).export_error;
        if (!error.empty()) summary_.export_errors.insert(error);
      }
    }
    pending_[plan_.schedule().get_result_index(result.id)] = false;
    ++summary_.computed_count;
    if (result.is_failed) summary_.failed_results.push_back(result.id);
    progress_->add_result(result.id);
  }

  void fail_cells(const Activity& activity, const std::string& description) {
    const Experiment& experiment = plan_.experiment();
    std::string component = "the noise or the preprocessing";
    if (activity.pipeline != Activity::kAll) {
      const Pipeline& pipeline = experiment.pipelines[activity.pipeline];
      component =
          pipeline.method->type + (pipeline.classifier ? " with " + pipeline.classifier->type : "");
      deferred_pipelines_.insert(activity.pipeline);
    }
    const std::string record = encode(Record{Status::kFailed, component + " " + description});
    for (const ResultId& id : plan_.schedule().list_results(activity.job)) {
      if (activity.covers(id) && is_pending(id)) store_result({id, true, false, record, {}});
    }
  }

  WorkerExit run_worker(std::span<const TrainingJob> jobs, const ResultMask& pending,
                        std::size_t job_concurrency) {
    WorkerProcess worker(plan_, jobs, pending, job_concurrency, limits_.cell_timeout);
    std::vector<Activity> timed_out;
    while (worker.receive([this](const WorkerProcess::Result& result) { store_result(result); })) {
      if (Clock::now() - last_commit_time_ > kCommitInterval) {
        commit();
        last_commit_time_ = Clock::now();
      }
      progress_->add_inferences(worker.take_inference_count());
      progress_->show();
      if (limits_.cell_timeout > 0 && timed_out.empty()) {
        for (const auto& [activity, seconds] : worker.list_running_activities()) {
          if (activity.is_timed && seconds > limits_.cell_timeout + grace_seconds_)
            timed_out.push_back(activity);
        }
      }
      if (get_stop_signal() != 0 || !timed_out.empty()) worker.kill();
    }
    WorkerExit worker_exit{worker.wait(), {}};
    for (const Activity& activity : timed_out) {
      fail_cells(activity, fmt::format("exceeded the cell timeout of {} s", limits_.cell_timeout));
    }
    if (get_stop_signal() == 0 && timed_out.empty()) {
      for (const auto& [activity, seconds] : worker.list_running_activities())
        worker_exit.active_activities.push_back(activity);
    }
    return worker_exit;
  }

  /// Runs only the cells of `activity`, so that another crash can be attributed to them.
  void retry_in_isolation(const Activity& activity) {
    ResultMask isolated(pending_.size());
    for (const ResultId& id : plan_.schedule().list_results(activity.job)) {
      isolated[plan_.schedule().get_result_index(id)] = activity.covers(id) && is_pending(id);
    }
    if (get_stop_signal() != 0) return;
    const WorkerExit worker_exit = run_worker({&activity.job, 1}, isolated, 1);
    for (const Activity& crashed_activity : worker_exit.active_activities)
      fail_cells(crashed_activity, worker_exit.description);
  }

  const Plan& plan_;
  std::span<const TrainingJob> jobs_;
  ExecutionLimits limits_;
  Manifest& manifest_;
  bool is_manifest_dirty_ = false;
  Store& store_;
  ResultMask pending_;
  std::set<std::uint32_t> deferred_pipelines_;
  // Gives the worker time to interrupt a script itself and to report the script's source location.
  double grace_seconds_ = has_scripts() ? 2 : 0;
  ExecutionSummary summary_;
  Clock::time_point last_commit_time_ = Clock::now();
  std::unique_ptr<RunProgress> progress_;
};

}  // namespace

bool is_stored(const Manifest& manifest, const ResultId& id, const Store& store) {
  return store.get_state(manifest.compute_record_key(id)) == Store::State::kDone &&
         (!manifest.get_artifact_request(id).any() ||
          store.get_state(store.find_artifacts_key(manifest, id)) == Store::State::kDone);
}

ExecutionSummary supervise_workers(const Plan& plan, const ResultMask& selection,
                                   const ExecutionLimits& limits, Manifest& manifest,
                                   Store& store) {
  return Supervisor(plan, limits, manifest, store).run(selection);
}

}  // namespace facelab
