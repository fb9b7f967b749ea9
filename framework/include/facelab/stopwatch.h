// Timing of work that several pipelines share.

#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace facelab {

/// The seconds that each shared computation took, by its identifier.
using SharedCosts = std::map<std::uint64_t, double>;

/// Returns an entry of SharedCosts with a new identifier, which is never reused.
SharedCosts::value_type make_shared_cost(double seconds);

/// Times a scope on this thread. A shared computation is recorded separately, and in full by every
/// scope that uses its result, so a method's time does not depend on which method ran first.
class Stopwatch {
 public:
  Stopwatch();
  ~Stopwatch();
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

  /// The elapsed time, minus that of the stopwatches nested in this one.
  double own_seconds() const;

  const SharedCosts& shared_costs() const { return shared_costs_; }

  /// Adds `costs` to this thread's innermost stopwatch, if there is one.
  static void record_cost(const SharedCosts& costs);

  /// Adds `seconds` that a cache has saved to the own time of this thread's innermost stopwatch.
  static void add_seconds(double seconds);

 private:
  Stopwatch* outer_;
  std::chrono::steady_clock::time_point start_;
  double nested_seconds_ = 0;
  SharedCosts shared_costs_;
};

/// A value that is computed once, on first use, as a shared computation. Thread-safe.
template <class T>
class Lazy {
 public:
  /// Calls `compute` unless an earlier call has succeeded.
  template <class Compute>
  const T& get(const Compute& compute) const {
    const std::lock_guard lock(mutex_);
    if (!value_) {
      const Stopwatch stopwatch;
      value_.emplace(compute());
      costs_ = stopwatch.shared_costs();
      costs_.insert(make_shared_cost(stopwatch.own_seconds()));
    }
    Stopwatch::record_cost(costs_);
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  mutable SharedCosts costs_;
};

}  // namespace facelab
