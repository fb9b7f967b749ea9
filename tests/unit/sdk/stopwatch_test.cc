#include "facelab/stopwatch.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("A Lazy value is computed once, and its cost is recorded for every consumer") {
  const Lazy<int> lazy;
  int call_count = 0;
  const auto get_costs = [&] {
    const Stopwatch stopwatch;
    lazy.get([&] { return ++call_count; });
    return stopwatch.shared_costs();
  };
  const SharedCosts first = get_costs();
  CHECK(first.size() == 1);
  CHECK(get_costs() == first);
  CHECK(call_count == 1);
}

TEST_CASE("A Lazy value that reuses the address of an earlier one has a separate cost") {
  const Stopwatch stopwatch;
  std::optional<Lazy<int>> lazy;
  for (int i = 0; i < 3; ++i) lazy.emplace().get([] { return 0; });
  CHECK(stopwatch.shared_costs().size() == 3);
}

}  // namespace
}  // namespace facelab::test
