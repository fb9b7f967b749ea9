#include "data/samples/batch.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("A training set of bytes gives the same products as doubles") {
  const Index width = GENERATE(1, 67, 600);
  const Index count = GENERATE(1, 6, 12, 107);
  const Batch batch =
      Batch(make_random_bytes(width, 1, 40)).subset(arma::regspace<arma::uvec>(39, 10));
  const TrainingSet training({[&] { return batch.make_storage(); }},
                             arma::regspace<arma::uvec>(0, 29) / 15, batch.format());
  const arma::uvec indices = {29, 3, 4, 3, 28, 0, 17};
  const arma::mat bytes = Batch(make_random_bytes(width, 1, count)).matrix();
  // Multiples of 0.25 also have exact products.
  for (const double offset : {0.0, 0.25, 1.0, -256.0}) {
    const arma::mat vectors = bytes + offset;
    CHECK(relative_error(training.products_with(vectors)(indices),
                         vectors.t() * batch.matrix().cols(indices)) == 0);
  }
  const arma::mat basis = Random(2).normal(width, count);
  CHECK(relative_error(training.project(basis),
                       basis.t() * (batch.matrix().each_col() - training.mean())) < 1e-12);
}

}  // namespace
}  // namespace facelab::test
