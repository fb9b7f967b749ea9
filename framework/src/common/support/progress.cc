#include "common/support/progress.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace facelab {

void ProgressEstimator::add(const Sample& sample) {
  latest_ = sample;
  if (sample.elapsed_seconds >= history_.back().elapsed_seconds + 1) history_.push_back(sample);
  while (history_.size() > 1 && history_[1].elapsed_seconds <= sample.elapsed_seconds / 2)
    history_.pop_front();
}

double ProgressEstimator::estimate_remaining_seconds() const {
  constexpr double kMaxSlowdown = 10;
  if (latest_.fraction == 0) return NAN;
  const double overall_rate = latest_.fraction / latest_.elapsed_seconds;
  const Sample& start = history_[0];
  const double rate =
      latest_.fraction > start.fraction
          ? (latest_.fraction - start.fraction) / (latest_.elapsed_seconds - start.elapsed_seconds)
          : overall_rate;
  return (1 - latest_.fraction) / std::max(rate, overall_rate / kMaxSlowdown);
}

double ProgressEstimator::estimate_items_per_second() const {
  constexpr double kWindowSeconds = 10;
  const auto earlier = std::ranges::find_last_if(history_, [&](const Sample& sample) {
    return sample.elapsed_seconds <= latest_.elapsed_seconds - kWindowSeconds &&
           sample.item_count < latest_.item_count;
  });
  const Sample& start = earlier.empty() ? history_[0] : earlier.front();
  return (latest_.item_count - start.item_count) /
         (latest_.elapsed_seconds - start.elapsed_seconds);
}

ProgressBar::ProgressBar(std::string title, std::string item_name)
    : update_{.title = std::move(title), .item_name = std::move(item_name)} {}

ProgressBar::~ProgressBar() {
  update_.is_last = true;
  if (update_.elapsed_seconds > 0) emit_console_event(update_);
}

void ProgressBar::show(double fraction, double item_count) {
  constexpr double kMinIntervalSeconds = 0.1;
  update_.fraction = std::clamp(fraction, 0.0, 1.0);
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
  if (seconds - update_.elapsed_seconds < kMinIntervalSeconds) return;
  estimator_.add({seconds, update_.fraction, item_count});
  update_.elapsed_seconds = seconds;
  update_.remaining_seconds = estimator_.estimate_remaining_seconds();
  update_.items_per_second = estimator_.estimate_items_per_second();
  emit_console_event(update_);
}

}  // namespace facelab
