#include "pipeline/fixed_steps.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("A filter processes each channel of a color image as a grayscale image") {
  const std::string name = GENERATE("median", "equalize", "tan-triggs");
  CAPTURE(name);
  const Image color = make_color_image();
  const Image actual =
      apply_fixed_steps(make_batch(color),
                        {std::make_shared<PluginSpec>(make_spec(Kind::kPreprocessor, name))})
          .image(0);
  REQUIRE(actual.channels == 3);
  for (Index k = 0; k < 3; ++k) {
    const Image channel{color.pixels.cols(20 * k, 20 * k + 19)};
    CHECK(has_pixels(actual.get_channel(k), apply_preprocessor(name, "", channel)));
  }
}

TEST_CASE("A feature extractor that needs images declines three channels") {
  CHECK_NOTHROW(apply_preprocessor("lbp", "grid: 2"));
  CHECK_THROWS_AS(apply_preprocessor("lbp", "grid: 2", make_color_image()), Declined);
}

}  // namespace
}  // namespace facelab::test
