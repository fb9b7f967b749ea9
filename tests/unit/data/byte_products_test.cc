#include "data/samples/byte_products.h"
#include "data/samples/batch.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

/// Returns samples whose adjacent pixels differ by 0 or 127, near the saturation limit of the AVX2
/// kernel. A fraction `edge_fraction` of the pairs differ by 127 to 255.
std::shared_ptr<Samples> make_edge_bytes(Index width, Index count, double edge_fraction) {
  auto samples = std::make_shared<Samples>(Format{width, 1, true, 255, true}, count);
  Random random(count);
  for (Index i = 0; i < count; ++i) {
    Image image{arma::fmat(width, 1)};
    for (Index k = 0; k + 1 < width; k += 2) {
      const bool is_edge = random.uniform() < edge_fraction;
      const Index step = is_edge ? 127 + random.uniform_index(129) : 127 * random.uniform_index(2);
      const Index low = random.uniform_index(2) * (255 - step);
      const Index low_offset = random.uniform_index(2);
      image.pixels[k + low_offset] = static_cast<float>(low);
      image.pixels[k + 1 - low_offset] = static_cast<float>(low + step);
    }
    samples->set(i, image);
  }
  return samples;
}

TEST_CASE("Every byte kernel gives the exact Gram matrix") {
  for (const auto& [width, count] :
       {std::pair<Index, Index>{1, 1}, {67, 13}, {100, 251}, {70001, 7}}) {
    const auto samples = make_random_bytes(width, 1, count);
    const arma::mat values = Batch(samples).matrix();
    const arma::mat exact = values.t() * values;
    const arma::uvec all = arma::regspace<arma::uvec>(0, count - 1);
    const arma::uvec subset = arma::reverse(all.head((count + 1) / 2));
    for (const ByteKernel& kernel : list_byte_kernels()) {
      INFO(kernel.name << ", " << width);
      CHECK(relative_error(compute_byte_gram(*samples, all, *samples, all, kernel), exact) == 0);
      CHECK(relative_error(compute_byte_gram(*samples, subset, *samples, all, kernel),
                           exact.rows(subset)) == 0);
    }
  }
}

TEST_CASE("No byte kernel saturates at any density of sharp edges") {
  const std::vector<std::shared_ptr<Samples>> sets = {
      make_edge_bytes(5001, 31, 0), make_edge_bytes(5001, 20, 0.0005),
      make_edge_bytes(5001, 25, 0.0025), make_edge_bytes(5001, 25, 0.01),
      make_edge_bytes(5001, 14, 1)};
  for (const auto& a : sets) {
    for (const auto& b : sets) {
      const arma::uvec rows = arma::regspace<arma::uvec>(0, a->size() - 1);
      const arma::uvec columns = arma::regspace<arma::uvec>(0, b->size() - 1);
      const arma::mat exact = Batch(a).matrix().t() * Batch(b).matrix();
      for (const ByteKernel& kernel : list_byte_kernels()) {
        INFO(kernel.name << ", " << a->size() << " by " << b->size());
        CHECK(relative_error(compute_byte_gram(*a, rows, *b, columns, kernel), exact) == 0);
      }
    }
  }
}

}  // namespace
}  // namespace facelab::test
