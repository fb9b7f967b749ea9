#pragma once

#include "common/domain/record.h"
#include "plan/plan.h"

namespace facelab {

/// What one thread is doing, so that a crash or a timeout is attributed to the right cells.
struct Activity {
  static constexpr std::uint32_t kAll = std::numeric_limits<std::uint32_t>::max();

  TrainingJob job{};
  std::uint32_t noise = kAll;
  std::uint32_t pipeline = kAll;
  double seconds_spent = 0;  ///< On these cells before this activity.
  bool is_timed = true;      ///< False for the host's work on a whole dataset.

  bool covers(const ResultId& id) const {
    return (noise == kAll || noise == id.noise) && (pipeline == kAll || pipeline == id.pipeline);
  }
};

/// Receives a worker's activities and results, from any of its threads.
class WorkerListener {
 public:
  virtual ~WorkerListener() = default;

  /// Replaces this thread's activity.
  virtual void begin(const Activity& activity) = 0;
  /// Ends this thread's activity.
  virtual void mark_idle() = 0;
  virtual void finish(const ResultId& id, const Record& record,
                      const std::optional<Artifacts>& artifacts) = 0;
};

/// Computes the `pending` results of `jobs`, running up to `job_concurrency` jobs at a time.
void compute_jobs(const Plan& plan, std::span<const TrainingJob> jobs, const ResultMask& pending,
                  std::size_t job_concurrency, WorkerListener& listener);

}  // namespace facelab
