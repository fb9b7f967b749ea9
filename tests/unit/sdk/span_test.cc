#include "facelab/span.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Span coordinates preserve norms and inner products with training samples") {
  arma::mat train = Random(1).normal(40, 9) + 3;
  if (GENERATE(false, true)) train.col(8) = train.col(0) + train.col(1);
  train.col(4) = train.col(3);
  const arma::mat probes = Random(2).normal(40, 5);
  const Span span(train.t() * train);
  const arma::mat probe_coordinates = span.transform(train.t() * probes, squared_norms(probes));
  CHECK(
      relative_error(span.compute_training_coordinates().t() * span.compute_training_coordinates(),
                     train.t() * train) < 1e-12);
  CHECK(relative_error(span.compute_training_coordinates().t() * probe_coordinates,
                       train.t() * probes) < 1e-11);
  CHECK(relative_error(squared_norms(probe_coordinates), squared_norms(probes)) < 1e-12);
  CHECK(relative_error(train * span.compute_weights(span.compute_training_coordinates()), train) <
        1e-11);
}

}  // namespace
}  // namespace facelab::test
