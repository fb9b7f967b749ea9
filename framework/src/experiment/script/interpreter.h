// The client side of the script protocol. The servers are python/facelab/_serve.py and
// matlab/facelab_serve.m.
//
// A message is JSON, prefixed with its length in bytes as a 32-bit integer. Requests are sent on
// file descriptor 3, and replies on descriptor 4. A request lists the shapes of its `arrays` and
// their `types`, and a reply the shape of its `values`, `floats` or `bytes`. The elements are
// stored consecutively, in column-major order, in the file on descriptor 5.

#pragma once

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <variant>

#include "common/support/process.h"
#include "facelab/matrix.h"

namespace facelab {

using Json = nlohmann::json;

enum class Language { kPython, kMatlab };

/// Returns the path of the server script that an interpreter for `language` runs.
std::filesystem::path get_server_path(Language language);

/// Only a Python interpreter accepts bytes.
using RequestArray = std::variant<const arma::mat*, const arma::Mat<std::uint8_t>*>;

/// A reply has at most one array, in either `values` or `bytes`.
struct Reply {
  Json fields;
  arma::mat values;               ///< The array, if it was sent as doubles or floats.
  arma::Mat<std::uint8_t> bytes;  ///< The array, if it was sent as bytes.
};

/// A Python, Octave or MATLAB process. It and its descendants are terminated when this object is
/// destroyed or when this process exits for any reason.
class Interpreter {
 public:
  /// Throws InputError if no interpreter for `language` is installed. Its numerical libraries are
  /// limited to one thread unless `is_multithreaded`.
  explicit Interpreter(Language language, bool is_multithreaded = false);
  ~Interpreter();
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  bool is_alive() const { return pid_ > 0; }

  /// Releases ownership without terminating the interpreter, for use by a forked child.
  void disown() { pid_ = -1; }

  /// Sends `request` with `arrays`, and waits for the reply. Throws Declined if the script
  /// declines. Throws std::runtime_error if the script fails, the process dies, or the cell times
  /// out. Concurrent calls are serialized.
  Reply call(Json request, const std::vector<RequestArray>& arrays = {});

  /// Tells the process to free the model `model_id`, as part of the next request.
  void release_model(std::uint64_t model_id);

  bool has_loaded(const std::string& script);
  void mark_loaded(const std::string& script);

 private:
  /// Writes `arrays` to the shared file, and their shapes and types to `request`.
  void write_arrays(const std::vector<RequestArray>& arrays, Json& request);
  void send(const Json& request);
  std::string receive(std::size_t size, const std::string& script);
  void stop();
  std::string describe_exit() const;
  std::string find_last_location(const std::string& script) const;

  std::atomic<pid_t> pid_ = -1;
  std::optional<FileDescriptor> requests_;
  std::optional<FileDescriptor> replies_;
  std::optional<FileDescriptor> watchdog_pipe_;  // Closing this pipe terminates the interpreter.
  MemoryFile arrays_;
  // Receives Python's stack trace after a crash or SIGUSR1, and the launcher's exit status.
  MemoryFile trace_;
  Language language_;
  std::mutex call_mutex_;
  std::mutex state_mutex_;  // Guards the following members.
  std::vector<std::uint64_t> released_model_ids_;
  std::vector<std::string> loaded_scripts_;
};

}  // namespace facelab
