#pragma once

#include <set>

#include "common/store/store.h"
#include "execution/worker.h"

namespace facelab {

struct ExecutionLimits {
  std::size_t job_concurrency = 1;  ///< The maximum number of concurrent training jobs.
  double cell_timeout = 0;          ///< In seconds, for one cell on one split; 0 for no timeout.
};

/// What supervise_workers() did. The counts are of results: one per cell and split.
struct ExecutionSummary {
  std::size_t total_count = 0;
  std::size_t reused_count = 0;
  std::size_t computed_count = 0;  ///< Includes failed and skipped results.
  std::vector<ResultId> failed_results;
  std::set<std::string> export_errors;
  int stop_signal = 0;  ///< The signal that stopped the run early, or 0.
};

/// Whether `store` has the record and all requested artifacts of `id`, and none is to be retried.
bool is_stored(const Manifest& manifest, const ResultId& id, const Store& store);

/// Computes the results in `selection` that `store` lacks, in worker processes, and stores each as
/// it arrives. A crash or a timeout fails only the cells that caused it. SIGINT and SIGTERM stop
/// the run and keep the completed results. `manifest` provides the keys; the data files that
/// scripts read are added to it and to its stored copy.
ExecutionSummary supervise_workers(const Plan& plan, const ResultMask& selection,
                                   const ExecutionLimits& limits, Manifest& manifest, Store& store);

}  // namespace facelab
