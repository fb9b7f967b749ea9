#include "common/support/progress.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The remaining time and the rate follow the recent progress") {
  ProgressEstimator estimator;
  estimator.add({0.5, 0, 0});
  CHECK(std::isnan(estimator.estimate_remaining_seconds()));

  // Cached work gives 40% at once. Then each second gives 0.1% and 50 items, and later 20 items.
  for (int second = 1; second <= 100; ++second) {
    estimator.add({1.0 * second, 0.4 + 0.001 * second,
                   50.0 * std::min(second, 80) + 20.0 * std::max(second - 80, 0)});
  }
  CHECK(estimator.estimate_remaining_seconds() == Approx(500));
  CHECK(estimator.estimate_items_per_second() == Approx(20));

  for (int second = 101; second <= 300; ++second) estimator.add({1.0 * second, 0.5, 4400});
  CHECK(estimator.estimate_remaining_seconds() == Approx(300));
  CHECK(estimator.estimate_items_per_second() == 0);
  estimator.add({300, 0.500001, 4400});
  CHECK(estimator.estimate_remaining_seconds() == Approx(3000).epsilon(1e-4));
}

}  // namespace
}  // namespace facelab::test
