#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kProbability = Real("probability", "The probability that a pixel is replaced.")
                                  .between(0, 1)
                                  .by_default(0.1)
                                  .labelled("Fraction of corrupted pixels");

void corrupt(Image& image, const Settings& settings, Random& random) {
  const int threshold = random.sample_threshold(settings[kProbability]);
  const auto selectors = random.uniform_uint16(image.pixels.n_elem);
  const auto values = random.uniform_uint16(image.pixels.n_elem);
  // For integer images, sample from [−0.5, white + 0.5), so that all levels are equally probable
  // after rounding.
  const float step = (image.required_white() + (image.is_whole ? 1.0F : 0.0F)) / 65536;
  const float min_value = step / 2 - (image.is_whole ? 0.5F : 0.0F);
  for (Index i = 0; i < selectors.n_elem; ++i) {
    const float replacement = min_value + step * static_cast<float>(values[i]);
    image.pixels[i] = selectors[i] < threshold ? replacement : image.pixels[i];
  }
}

bool is_harmless(const Settings& settings) { return settings[kProbability] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "random-pixels",
          .summary = "Replaces random pixels with values that are uniform from black to white",
          .parameters = {kProbability},
          .role = Noise{.corrupt = corrupt, .level = kProbability.name, .harmless = is_harmless},
          .title = "random pixels"};
}
