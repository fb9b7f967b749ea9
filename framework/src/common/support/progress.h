#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "common/support/console.h"

namespace facelab {

/// Estimates rates from the recent history of a task, since its speed changes from one pipeline to
/// the next, and since cached work at its start takes no time.
class ProgressEstimator {
 public:
  struct Sample {
    double elapsed_seconds = 0;
    double fraction = 0;
    double item_count = 0;
  };

  /// No member of `sample` may be lower than that of the previous one.
  void add(const Sample& sample);

  /// From the progress in the second half of the elapsed time, but at least a tenth of the overall
  /// rate, since a slow phase may have little estimated work. NaN before any progress.
  double estimate_remaining_seconds() const;

  /// Over the last ten seconds, or since the last sample with fewer items if that is earlier.
  double estimate_items_per_second() const;

 private:
  std::deque<Sample> history_ = {Sample()};  // About one for each second.
  Sample latest_;
};

/// Emits at most ten ProgressUpdate events per second. If it emitted any, the destructor emits a
/// last one.
class ProgressBar {
 public:
  /// `item_name` is the plural noun for what show() counts, if anything.
  explicit ProgressBar(std::string title, std::string item_name = "");
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `fraction` is clamped to [0, 1]. `item_count` is the total so far.
  void show(double fraction, double item_count = 0);

 private:
  ProgressUpdate update_;
  ProgressEstimator estimator_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
};

}  // namespace facelab
