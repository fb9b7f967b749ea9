#pragma once

#include "facelab/stopwatch.h"

namespace facelab {

/// The time of one cell's own work, and of the shared computations that it used.
struct Cost {
  double seconds = 0;
  SharedCosts shared{};

  void add(const Stopwatch& stopwatch) { add({stopwatch.own_seconds(), stopwatch.shared_costs()}); }

  /// A shared computation counts once, however often it is added.
  void add(const Cost& other) {
    seconds += other.seconds;
    shared.insert(other.shared.begin(), other.shared.end());
  }

  double shared_seconds() const {
    double sum = 0;
    for (const auto& [id, duration] : shared) sum += duration;
    return sum;
  }
};

}  // namespace facelab
