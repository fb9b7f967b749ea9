#include <facelab/plugin.h>

#include "jpeg_codec/round_trip.h"

using namespace facelab;

namespace {

constexpr auto kQuality =
    Integer("quality", "The libjpeg quality factor. Lower values compress more.")
        .between(1, 100)
        .by_default(20);

void corrupt(Image& image, const Settings& settings, Random& /*random*/) {
  jpeg_codec::round_trip(image, static_cast<int>(settings[kQuality]));
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "jpeg",
          .summary = "Encodes the image as an 8-bit JPEG, and decodes it",
          .manual = "Color is encoded as YCbCr, with the chroma subsampled by two along each axis.",
          .parameters = {kQuality},
          .role = Noise{.corrupt = corrupt,
                        .level = kQuality.name,
                        .accepts_color = true,
                        .higher_is_milder = true},
          .title = "JPEG compression"};
}
