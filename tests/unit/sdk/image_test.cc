#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("warp interpolates bilinearly and replicates the border") {
  const arma::fmat source = make_patterned_image(53, 41).pixels;
  for (const double angle : {0.0, 0.05, -0.2, 0.9, 3.0}) {
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    const arma::fmat warped = warp(source, {c, -s, 3.3, s, c, -2.6}, 60, 37);
    double max_error = 0;
    for (Index j = 0; j < 37; ++j) {
      for (Index i = 0; i < 60; ++i) {
        const auto u = static_cast<double>(i);
        const auto v = static_cast<double>(j);
        const auto compute_weights = [](double position, double last) {
          return arma::vec(arma::clamp(
              1 - arma::abs(arma::regspace(0, last) - std::clamp(position, 0.0, last)), 0, 1));
        };
        const double expected = arma::as_scalar(compute_weights(c * u - s * v + 3.3, 52).t() *
                                                arma::conv_to<arma::mat>::from(source) *
                                                compute_weights(s * u + c * v - 2.6, 40));
        max_error = std::max(max_error, std::abs(warped(i, j) - expected));
      }
    }
    CHECK(max_error < 0.01);
  }
}

TEST_CASE("convert_to_grayscale computes BT.601 luma, and leaves a grayscale image unchanged") {
  // Two pixels, one in each matrix row.
  Image image{.pixels = {{255, 0, 0}, {10, 20, 30}}, .channels = 3};
  CHECK(image.format() == Format{2, 1, true, 255, true, false, 3});
  CHECK(has_pixels(image.get_channel(1), arma::fvec{0, 20}));
  image.convert_to_grayscale();
  REQUIRE(image.format() == Format{2, 1, true, 255, true});
  CHECK(image.pixels[0] == Approx(76.245));
  CHECK(image.pixels[1] == Approx(18.15));
  const arma::fmat luma = image.pixels;
  image.convert_to_grayscale();
  CHECK(has_pixels(image, luma));
}

}  // namespace
}  // namespace facelab::test
