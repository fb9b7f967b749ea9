#include <atomic>
#include <thread>

#include "facelab/parallel.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Concurrency does not exceed the OpenBLAS buffer count") {
  const std::string blas = describe_blas();
  const std::size_t buffer_count = 2 * std::stoul(blas.substr(blas.find("MAX_THREADS=") + 12));
  set_thread_count(buffer_count + 50);
  std::atomic<std::size_t> active_count = 0;
  std::atomic<bool> is_exceeded = false;
  parallel_for(buffer_count + 50, [&](std::size_t) {
    if (++active_count > buffer_count) is_exceeded = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    --active_count;
  });
  set_thread_count(2);
  CHECK_FALSE(is_exceeded);
}

TEST_CASE("Nested parallel loops visit each index once and rethrow the lowest-index exception") {
  std::vector<std::atomic<int>> counts(400);
  parallel_for(
      20, [&](std::size_t i) { parallel_for(20, [&](std::size_t j) { ++counts[20 * i + j]; }); });
  CHECK(std::ranges::all_of(counts, [](const std::atomic<int>& count) { return count == 1; }));
  CHECK_THROWS_WITH(parallel_for(100,
                                 [](std::size_t i) {
                                   if (i >= 5) fail("{}", i);
                                 }),
                    "5");
}

}  // namespace
}  // namespace facelab::test
