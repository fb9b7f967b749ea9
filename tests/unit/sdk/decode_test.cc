#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("All PNM variants decode, and invalid ones raise InputError") {
  for (const char first : {' ', '\n', '#', '\r'}) {
    CHECK(has_pixels(decode_image(fmt::format("P5\n2 1\n255\n{}A", first)),
                     arma::fvec{static_cast<float>(first), 65}));
  }
  CHECK(has_pixels(decode_image("P2 # plain\r\n# two\r\n3 1\r\n156\r\n0 78\r\n156\r\n"),
                   arma::fvec{0, 128, 255}));
  const Image sixteen_bit = decode_image("P5 2 1 65535\n\x01\x02\xff\xff");
  CHECK(has_pixels(sixteen_bit, arma::fvec{258, 65535}));
  CHECK(sixteen_bit.white == 65535);
  CHECK(has_pixels(decode_image("P3 2 1 255 255 0 0 7 7 7"), arma::fvec{76, 7}));
  for (const char* invalid : {"", "P5 2 2 255\nabc", "P5\r\n2 1\r\n255\r\nab", "P2 2 1 9 1 10",
                              "P2 1 1 9 1 2", "P5 99999 99999 255\n", "text"}) {
    CHECK_THROWS_AS(decode_image(invalid), InputError);
  }
}

}  // namespace
}  // namespace facelab::test
