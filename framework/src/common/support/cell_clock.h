#pragma once

#include <utility>

#include "facelab/stopwatch.h"

namespace facelab {

/// Tracks the timeout of the cell that a thread is computing. Code that waits for a subprocess
/// polls it, so that it can interrupt the subprocess and report its source location.
class CellTimer {
 public:
  virtual ~CellTimer() = default;

  virtual bool has_timed_out() const = 0;

  /// The time between pause() and resume() does not count toward the timeout.
  virtual void pause() = 0;
  virtual void resume() = 0;

  /// The timer of the calling thread; null if that thread has not begun a cell.
  static inline thread_local CellTimer* current = nullptr;

  /// The timeout of all cells in this process; 0 if there is none. Set before any thread starts.
  static inline double timeout_seconds = 0;
};

/// Excludes a scope, such as an interpreter's startup, from the current cell's time.
class ScopedClockPause {
 public:
  ScopedClockPause() : clock_(std::exchange(CellTimer::current, nullptr)) {
    if (clock_ != nullptr) clock_->pause();
  }
  ~ScopedClockPause() {
    if (clock_ != nullptr) clock_->resume();
    CellTimer::current = clock_;
  }
  ScopedClockPause(const ScopedClockPause&) = delete;
  ScopedClockPause& operator=(const ScopedClockPause&) = delete;

 private:
  CellTimer* clock_;
  Stopwatch excluded_time_;
};

}  // namespace facelab
