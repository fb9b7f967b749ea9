#include "facelab/kernel.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The RBF kernel matches exp() to machine precision, down to underflow") {
  const TrainingSet origin(arma::mat(1, 1), {0}, {.width = 1});
  const Kernel kernel(origin, make_spec(Kind::kMethod, "kernel-pca", "gamma: 1").settings);
  const arma::rowvec positions = arma::linspace<arma::rowvec>(0, 26.4, 100'000);
  CHECK(max_abs(kernel(positions) / arma::exp(-arma::square(positions)) - 1) < 5e-16);
  CHECK(relative_error(kernel(arma::rowvec{0, 30, 1e200}), arma::rowvec{1, 0, 0}) == 0);
}

}  // namespace
}  // namespace facelab::test
