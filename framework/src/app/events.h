#pragma once

// The events that run_experiment() reports to its observer.

#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "common/support/console.h"

namespace facelab {

/// One line of an error message, with its source location if it has one.
struct Diagnostic {
  std::string message;           ///< Without the location.
  std::filesystem::path file{};  ///< Empty if unknown; `-` for standard input.
  int line = 0;                  ///< 1-based; 0 if unknown.
};

/// The reason that a run ended early.
struct RunError {
  enum class Kind {
    kInvalidInput,  ///< The experiment, its data or an option is invalid.
    kFailure,       ///< Any other error, such as a full disk.
    kStopped,       ///< SIGINT or SIGTERM was received. Completed results are stored.
  };

  Kind kind = Kind::kFailure;
  std::vector<Diagnostic> diagnostics;  ///< Validation reports all of a file's errors together.
  int signal = 0;                       ///< The signal number for Kind::kStopped; otherwise 0.
};

/// Counts of results. There is one result per cell and split.
struct ResultCounts {
  std::size_t total = 0;
  std::size_t reused = 0;
  std::size_t computed = 0;  ///< Includes failed and skipped results.
  std::size_t failed = 0;
};

struct DatasetLoaded {
  std::string name;
  std::string description;
};

/// Every result is stored. Only the report remains to be written.
struct ComputationFinished {
  ResultCounts counts;
  double elapsed_seconds = 0;  ///< Since the start of the run.
};

/// Cells of one method that failed for the same reason. The other cells are unaffected.
struct CellFailure {
  std::string method;
  std::string reason;
  std::size_t cell_count = 0;
};

/// A basis or features that the experiment's `report` section requests could not be computed.
struct ExportFailure {
  std::string reason;
};

using Event = std::variant<Message, ProgressUpdate, DatasetLoaded, ComputationFinished, CellFailure,
                           ExportFailure, RunError>;
using Observer = std::function<void(const Event&)>;

/// Returns a sink that forwards each message and progress update to `observer`.
ConsoleSink make_console_sink(Observer observer);

/// Classifies `exception`, and splits its message into one diagnostic per line. A line has a source
/// location if it starts with `FILE:LINE: ` or `FILE: `, where FILE is an existing file or `-`.
RunError to_run_error(const std::exception& exception);

/// Returns `file:line: message`, omitting the unknown parts of the location.
std::string format_diagnostic(const Diagnostic& diagnostic);

}  // namespace facelab
