// A noise that is the identity only at level 0, but declares `harmless` for levels up to 1.

#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kLevel = Real("level", "Added to each pixel.").between(0, 50).by_default(9);

void corrupt(Image& image, const Settings& settings, Random& /*random*/) {
  image.pixels += static_cast<float>(settings[kLevel]);
}

/// Subtracts the level that corrupt() adds.
void corrupt_bytes(std::span<std::uint8_t> pixels, const Settings& settings, Random& /*random*/) {
  for (std::uint8_t& pixel : pixels) pixel -= static_cast<std::uint8_t>(settings[kLevel]);
}

bool is_harmless(const Settings& settings) { return settings[kLevel] <= 1; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "harmful",
          .parameters = {kLevel},
          .role = Noise{.corrupt = corrupt,
                        .level = kLevel.name,
                        .harmless = is_harmless,
                        .corrupt_bytes = corrupt_bytes}};
}
