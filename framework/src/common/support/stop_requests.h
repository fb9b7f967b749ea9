#pragma once

#include <stdexcept>

namespace facelab {

/// For its lifetime, SIGINT and SIGTERM are only recorded, so that work can stop at a safe point.
class StopSignalGuard {
 public:
  StopSignalGuard();
  ~StopSignalGuard();
  StopSignalGuard(const StopSignalGuard&) = delete;
  StopSignalGuard& operator=(const StopSignalGuard&) = delete;

 private:
  void (*previous_sigint_handler_)(int);
  void (*previous_sigterm_handler_)(int);
};

/// Returns the number of the recorded signal, or 0.
int get_stop_signal();
void clear_stop_signal();

struct Stopped : std::runtime_error {
  Stopped() : std::runtime_error("stopped") {}
};

/// Throws Stopped if a signal was recorded.
void throw_if_stop_requested();

}  // namespace facelab
