#include "facelab/stopwatch.h"

#include <atomic>

namespace facelab {
namespace {

thread_local Stopwatch* innermost_stopwatch = nullptr;

}  // namespace

SharedCosts::value_type make_shared_cost(double seconds) {
  static std::atomic<std::uint64_t> count = 0;
  return {count++, seconds};
}

Stopwatch::Stopwatch() : outer_(innermost_stopwatch), start_(std::chrono::steady_clock::now()) {
  innermost_stopwatch = this;
}

Stopwatch::~Stopwatch() {
  if (outer_ != nullptr) outer_->nested_seconds_ += own_seconds() + nested_seconds_;
  innermost_stopwatch = outer_;
}

double Stopwatch::own_seconds() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  return elapsed.count() - nested_seconds_;
}

void Stopwatch::record_cost(const SharedCosts& costs) {
  if (innermost_stopwatch != nullptr)
    innermost_stopwatch->shared_costs_.insert(costs.begin(), costs.end());
}

void Stopwatch::add_seconds(double seconds) {
  if (innermost_stopwatch != nullptr) innermost_stopwatch->nested_seconds_ -= seconds;
}

}  // namespace facelab
