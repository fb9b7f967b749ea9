#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kProbability = Real("probability", "The probability that a pixel is replaced.")
                                  .between(0, 1)
                                  .by_default(0.1)
                                  .labelled("Fraction of corrupted pixels");

/// The lowest random values give black and the highest give white, so the pixels that one level
/// corrupts include those of every lower level.
template <class Pixel>
FACELAB_VECTORIZED void replace_block(Pixel* __restrict pixels, const std::uint16_t* random_values,
                                      Index count, std::uint16_t threshold, Pixel white) {
  for (Index i = 0; i < count; ++i) {
    const Pixel kept = random_values[i] < threshold ? 0 : pixels[i];
    pixels[i] = static_cast<std::uint16_t>(~random_values[i]) < threshold ? white : kept;
  }
}

template <class Pixel>
void replace_pixels(std::span<Pixel> pixels, Pixel white, const Settings& settings,
                    Random& random) {
  constexpr Index kBlockSize = 4096;  // Its random values stay in the L1 cache.
  const auto threshold =
      static_cast<std::uint16_t>(random.sample_threshold(settings[kProbability] / 2));
  for (Index first = 0; first < pixels.size(); first += kBlockSize) {
    const Index count = std::min<Index>(kBlockSize, pixels.size() - first);
    replace_block(&pixels[first], random.uniform_uint16(count).memptr(), count, threshold, white);
  }
}

void corrupt(Image& image, const Settings& settings, Random& random) {
  replace_pixels<float>(image.pixels, image.required_white(), settings, random);
}

void corrupt_bytes(std::span<std::uint8_t> pixels, const Settings& settings, Random& random) {
  replace_pixels<std::uint8_t>(pixels, 255, settings, random);
}

bool is_harmless(const Settings& settings) { return settings[kProbability] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "salt-pepper",
          .summary = "Random pixels become black or white, with equal probability",
          .parameters = {kProbability},
          .role = Noise{.corrupt = corrupt,
                        .level = kProbability.name,
                        .harmless = is_harmless,
                        .corrupt_bytes = corrupt_bytes},
          .title = "salt and pepper"};
}
