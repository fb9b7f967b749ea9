#include "pipeline/corruption.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Label flips are uniform over the other classes") {
  const Corruption flips(
      {std::make_shared<PluginSpec>(make_spec(Kind::kNoise, "label-flip", "probability: 0.3"))},
      Side::kTrain);
  arma::vec frequencies(4);
  for (Index i = 0; i < 20'000; ++i) frequencies[flips.relabel(2, 4, Random(1), i)] += 1 / 20'000.0;
  CHECK(relative_error(frequencies, arma::vec{0.1, 0.1, 0.7, 0.1}) < 0.015);
}

TEST_CASE("Noise corrupts each channel of a color image with the same random stream") {
  const auto [name, parameters] =
      GENERATE(table<std::string, std::string>({{"random-pixels", "probability: 0.3"},
                                                {"salt-pepper", "probability: 0.3"},
                                                {"shift", "pixels: 2"},
                                                {"occlusion", "area: 0.25"}}));
  INFO(name);
  const Corruption corruption(
      {std::make_shared<PluginSpec>(make_spec(Kind::kNoise, name, parameters))}, Side::kTest);
  const auto corrupt = [&](const Image& image) {
    return corruption.apply(make_batch(image), arma::uvec{7}, Random(1), {}).image(0);
  };
  const Image color = make_color_image();
  const Image actual = corrupt(color);
  REQUIRE(actual.channels == 3);
  CHECK_FALSE(has_pixels(actual, color.pixels));
  for (Index k = 0; k < 3; ++k) {
    const Image channel{color.pixels.cols(20 * k, 20 * k + 19)};
    CHECK(has_pixels(actual.get_channel(k), corrupt(channel).pixels));
  }
}

}  // namespace
}  // namespace facelab::test
