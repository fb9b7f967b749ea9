#include "facelab/linalg.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Blocked matrix products equal unblocked products") {
  const arma::mat a = Random(1).normal(20, 1100);
  CHECK(relative_error(inner_products(a), a.t() * a) < 1e-14);
  CHECK(relative_error(inner_products(a.head_cols(3), a), a.head_cols(3).t() * a) < 1e-14);
}

}  // namespace
}  // namespace facelab::test
