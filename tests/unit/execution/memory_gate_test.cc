#include <future>
#include <latch>

#include "execution/memory_gate.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Above the memory limit, a second job is admitted only after the first ends") {
  MemoryGate gate(1, 0);
  std::optional<MemoryGate::Admission> first(std::in_place, gate);
  std::latch second_started(1);
  std::future<void> second = std::async(std::launch::async, [&] {
    second_started.count_down();
    const MemoryGate::Admission admission(gate);
  });
  second_started.wait();
  // A correct gate blocks indefinitely, so the outcome does not depend on this duration.
  CHECK(second.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  first.reset();
  second.get();
}

TEST_CASE("Below the memory limit, two jobs are admitted concurrently") {
  MemoryGate gate(1e18, 1e6);
  std::optional<MemoryGate::Admission> first(std::in_place, gate);
  const std::future<void> second =
      std::async(std::launch::async, [&] { const MemoryGate::Admission admission(gate); });
  CHECK(second.wait_for(std::chrono::minutes(1)) == std::future_status::ready);
  first.reset();  // Unblocks the thread if the check failed.
}

}  // namespace
}  // namespace facelab::test
