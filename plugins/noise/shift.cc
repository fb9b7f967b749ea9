#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kPixels = Real("pixels", "The length of the translation, in pixels.")
                             .between(0, 1e4)
                             .by_default(2)
                             .labelled("Shift (pixels)");

void corrupt(Image& image, const Settings& settings, Random& random) {
  const double angle = random.uniform(0, 2 * arma::datum::pi);
  const double distance = settings[kPixels];
  image.pixels =
      warp(image.pixels, {1, 0, distance * std::cos(angle), 0, 1, distance * std::sin(angle)},
           image.width(), image.height());
}

bool is_harmless(const Settings& settings) { return settings[kPixels] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "shift",
          .summary = "Translates the image in a uniformly random direction",
          .manual = "It uses bilinear interpolation and replicated borders.",
          .parameters = {kPixels},
          .role = Noise{.corrupt = corrupt, .level = kPixels.name, .harmless = is_harmless}};
}
