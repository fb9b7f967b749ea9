#include "data/samples/batch.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The Gram matrix of rescaled bytes equals that of the rescaled values") {
  const Batch batch = Batch(make_random_bytes(9, 8, 12)).rescale([](const Moments& sample) {
    return Rescaling{1 / (1 + sample.variance), sample.mean / 100};
  });
  const arma::mat values = batch.matrix();
  CHECK(relative_error(batch.compute_gram(batch), values.t() * values) < 1e-13);
  CHECK(relative_error(batch.compute_squared_norms(), arma::sum(arma::square(values))) < 1e-13);
  const Batch cached = batch.with_gram_cache();
  CHECK(relative_error(cached.subset({3, 5}).compute_gram(cached.subset({7})),
                       batch.subset({3, 5}).compute_gram(batch.subset({7}))) == 0);
}

}  // namespace
}  // namespace facelab::test
