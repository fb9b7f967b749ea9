#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kStrength = Real("strength",
                                "The change in gain from the center of the image to an edge, for a "
                                "gradient along one axis.")
                               .between(0, 10)
                               .by_default(0.5)
                               .labelled("Gain change at the image edge");

void corrupt(Image& image, const Settings& settings, Random& random) {
  image.required_white();
  const double angle = random.uniform(0, 2 * arma::datum::pi);
  const auto make_ramp = [&](Index length, double slope) {
    const auto edge_gain = static_cast<float>(settings[kStrength] * slope);
    return arma::fvec(arma::linspace<arma::fvec>(-edge_gain, edge_gain, length));
  };
  const arma::fvec horizontal_gains = 1 + make_ramp(image.width(), std::cos(angle));
  const arma::fvec vertical_gains = make_ramp(image.height(), std::sin(angle));
  for (Index y = 0; y < image.height(); ++y)
    image.pixels.col(y) %= horizontal_gains + vertical_gains[y];
}

bool is_harmless(const Settings& settings) { return settings[kStrength] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "illumination",
          .summary = "Multiplies the image by a linear illumination gradient in a random direction",
          .manual =
              "The gain is 1 + `strength` · (x cos θ + y sin θ), where x and y run from −1 to 1 "
              "across the image and the angle θ is uniformly distributed. The result is clipped to "
              "the range from black to white.",
          .parameters = {kStrength},
          .role = Noise{.corrupt = corrupt, .level = kStrength.name, .harmless = is_harmless},
          .title = "uneven lighting"};
}
