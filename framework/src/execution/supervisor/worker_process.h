#pragma once

#include <atomic>

#include "common/support/process.h"
#include "execution/worker.h"

namespace facelab {

/// Runs training jobs in a forked process, so that a crash in a plugin does not end the run.
class WorkerProcess {
 public:
  struct Result {
    ResultId id;
    bool is_failed;
    bool lacks_artifacts;        ///< Some requested artifacts could not be computed.
    std::string_view record;     ///< Encoded.
    std::string_view artifacts;  ///< Encoded; empty if none were requested.
    /// Encoded, for each of Manifest::scripts. Empty if unchanged since the previous result.
    std::string_view data_files{};
  };

  struct RunningActivity {
    Activity activity;
    double elapsed_seconds;
  };

  /// Starts computing the `pending` results of `jobs`. `cell_timeout` is in seconds, or 0.
  WorkerProcess(const Plan& plan, std::span<const TrainingJob> jobs, const ResultMask& pending,
                std::size_t job_concurrency, double cell_timeout);

  /// Waits up to about 100 ms, calls `on_result` for each result received, and emits the worker's
  /// messages in this process. Returns false once the worker has exited and the pipe is drained.
  bool receive(const std::function<void(const Result&)>& on_result);

  /// Returns the current activities of the worker's threads or, after a crash, their last ones.
  std::vector<RunningActivity> list_running_activities() const;

  /// Returns the number of samples that costly steps have processed since the previous call.
  std::size_t take_inference_count() { return inference_count_->exchange(0); }

  void kill() const { child_.kill(); }
  /// Waits for the worker to terminate, and describes its wait status.
  std::string wait() { return child_.wait(); }

 private:
  struct ActivitySlot;
  class Reporter;

  std::size_t slot_count_;
  std::shared_ptr<ActivitySlot> slots_;                        // In shared memory.
  std::shared_ptr<std::atomic<std::size_t>> inference_count_;  // In shared memory.
  ChildProcess child_;
  std::string receive_buffer_;
  std::size_t last_read_size_ = 0;
};

}  // namespace facelab
