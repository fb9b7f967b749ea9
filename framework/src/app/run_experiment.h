#pragma once

// The library entry point. `facelab run` and, through it, the Python package are its clients.

#include "app/events.h"
#include "app/planner.h"
#include "common/domain/shard.h"

namespace facelab {

struct RunOptions {
  PlanOptions plan{};
  /// Default: get_default_output_directory().
  std::optional<std::filesystem::path> output_directory{};
  /// If false, only results.csv, summary.csv, timings.csv and run.yaml are written.
  bool writes_full_report = true;
  double cell_timeout = 0;  ///< In seconds, for one cell on one split; 0 for no timeout.
  Shard shard{};            ///< A shard only stores its results, and writes no report.
};

struct RunOutcome {
  std::optional<RunError> error{};  ///< Set if the run ended early.
  bool has_failures = false;        ///< The run completed, but a cell or an export failed.
  ResultCounts counts{};
  std::filesystem::path output_directory{};
};

/// Returns `results/<stem of experiment_file>`.
std::filesystem::path get_default_output_directory(const std::filesystem::path& experiment_file);

/// Plans the experiment in `experiment_file` (`-` for standard input), computes the results that
/// the output directory lacks, and writes the report.
///
/// It prints nothing, and returns errors instead of throwing them; an error is also the last event.
/// `observer` is called in this process, from any thread but never concurrently. It must not throw
/// or call the functions of console.h. What a plugin prints goes to standard error.
///
/// A run uses process-wide state: it forks, sets the thread count and $FACELAB_DATA, and handles
/// SIGINT and SIGTERM. Calls must therefore not overlap, and no other thread may be running. A C++
/// plugin stays loaded until the process exits, so a rebuilt plugin requires a new process.
RunOutcome run_experiment(const std::filesystem::path& experiment_file, const RunOptions& options,
                          const Observer& observer);

}  // namespace facelab
