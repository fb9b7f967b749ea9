// Subtracts a blurred copy, which removes low-frequency illumination.

#include <facelab/plugin.h>

using namespace facelab;

constexpr auto kSigma = Real("sigma", "The standard deviation of the Gaussian blur, in pixels.")
                            .between(0.5, 50)
                            .by_default(4);

static void filter(Image& image, const Settings& settings) {
  image.pixels -= gaussian_blur(image.pixels, settings[kSigma]);
  // The values are no longer integers from 0 to the white level, so the host must not round them.
  image.is_whole = false;
  image.white = 0;
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "A high-pass filter",
          .parameters = {kSigma},
          .role = Preprocessor{.filter = filter}};
}
