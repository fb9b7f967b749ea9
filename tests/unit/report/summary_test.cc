#include "report/analysis/summary.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Equal totals have bitwise equal means, and are formatted identically") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Fraction> repeats(10, {183, 200});
    for (int i = 0; i < 3; ++i) ++repeats[random.uniform_index(10)].numerator;
    for (int i = 0; i < 8; ++i) {
      ++repeats[random.uniform_index(10)].numerator;
      --repeats[random.uniform_index(10)].numerator;
    }
    REQUIRE(compute_estimate(repeats).mean == 1833 / 2000.0);
  }
  for (const double value : {std::nextafter(91.65, 0), 91.65, std::nextafter(91.65, 100)}) {
    CHECK(format_decimals(value) == "91.7");
  }
}

}  // namespace
}  // namespace facelab::test
