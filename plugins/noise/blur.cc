#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kSigma = Real("sigma", "The standard deviation of the Gaussian kernel, in pixels.")
                            .between(0, 100)
                            .by_default(2)
                            .labelled("Blur standard deviation (pixels)");

void corrupt(Image& image, const Settings& settings, Random& /*random*/) {
  image.pixels = gaussian_blur(image.pixels, settings[kSigma]);
}

bool is_harmless(const Settings& settings) { return settings[kSigma] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "blur",
          .summary = "Gaussian blur, with replicated borders",
          .parameters = {kSigma},
          .role = Noise{.corrupt = corrupt, .level = kSigma.name, .harmless = is_harmless}};
}
