#include "app/run_experiment.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("run_experiment rejects options that are out of range") {
  const RunOptions options = GENERATE(RunOptions{.plan = {.thread_count = 0}},
                                      RunOptions{.shard = {0, 2}}, RunOptions{.shard = {3, 2}});
  const RunOutcome outcome = run_experiment("absent.yaml", options, [](const Event&) {});
  REQUIRE(outcome.error);
  CHECK(outcome.error.value().kind == RunError::Kind::kInvalidInput);
  CHECK_CONTAINS(outcome.error.value().diagnostics.at(0).message, "must be");
}

}  // namespace
}  // namespace facelab::test
