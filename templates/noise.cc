// Sets random rows to black, which simulates a faulty sensor.

#include <facelab/plugin.h>

using namespace facelab;

constexpr auto kProbability =
    Real("probability", "The probability of dropping a row.").between(0, 1).by_default(0.1);

static void corrupt(Image& image, const Settings& settings, Random& random) {
  // pixels(x, y): a column of the matrix is a row of the image.
  for (Index y = 0; y < image.height(); ++y) {
    if (random.uniform() < settings[kProbability]) image.pixels.col(y).zeros();
  }
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "Random rows become black",
          .parameters = {kProbability},
          .role = Noise{.corrupt = corrupt, .level = kProbability.name}};
}
