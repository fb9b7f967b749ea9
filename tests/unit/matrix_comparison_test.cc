#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("relative_error propagates NaN") {
  const arma::vec finite = {1, 2, 3};
  const arma::vec with_nan = {1, NAN, 3};
  CHECK(relative_error(finite, finite) == 0);
  CHECK_FALSE(relative_error(with_nan, finite) < 1);
  CHECK_FALSE(relative_error(finite, with_nan) < 1);
}

}  // namespace
}  // namespace facelab::test
