#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE(
    "Random streams have the expected moments, and branches are independent of stream state") {
  Random random(7);
  const double before = random.branch("noise").uniform();
  const arma::vec normal = random.normal(100'000, 1);
  CHECK(random.branch("noise").uniform() == before);
  CHECK(random.branch("split").uniform() != before);
  CHECK(std::abs(arma::mean(normal)) < 0.01);
  CHECK(arma::var(normal) == Approx(1).margin(0.015));
  const arma::vec uniform = arma::conv_to<arma::vec>::from(random.uniform_uint16(200'001)) / 65536;
  CHECK(arma::mean(uniform) == Approx(0.5).margin(0.002));
  CHECK(std::abs(arma::as_scalar(arma::cor(uniform.head(200'000), uniform.tail(200'000)))) < 0.01);
  CHECK(arma::all(arma::sort(random.permutation(50)) == arma::regspace<arma::uvec>(0, 49)));
}

}  // namespace
}  // namespace facelab::test
