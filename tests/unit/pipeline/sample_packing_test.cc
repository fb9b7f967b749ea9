#include "pipeline/sample_packing.h"
#include "data/samples/batch.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Packed samples have the documented size and survive a round trip") {
  // Two samples of 12 features. All values are exact in every storage type.
  const arma::mat values = arma::reshape(10 * arma::regspace(1, 24), 12, 2);
  const auto [format, bytes_per_value] =
      GENERATE(table<Format, Index>({{Format{2, 2, true, 255, true, false, 3}, 1},
                                     {Format{2, 2, true, 0, false, false, 3}, 4},
                                     {Format{.width = 12}, 8}}));
  INFO(bytes_per_value);
  auto samples = std::make_shared<Samples>(format, 2);
  for (Index i = 0; i < 2; ++i) {
    Image image = Image::allocate(format);
    std::copy_n(values.colptr(i), 12, image.pixels.begin());
    samples->set(i, image);
  }
  const std::vector<std::uint8_t> bytes = pack_samples(Batch(samples));
  CHECK(bytes.size() == 24 * bytes_per_value);
  if (bytes_per_value == 1) CHECK(std::ranges::equal(bytes, values));
  const Batch unpacked = unpack_samples(bytes, format, 2);
  CHECK(unpacked.format() == format);
  CHECK(relative_error(unpacked.matrix(), values) == 0);
  CHECK_THROWS_AS(unpack_samples(bytes, format, 3), InputError);
}

}  // namespace
}  // namespace facelab::test
