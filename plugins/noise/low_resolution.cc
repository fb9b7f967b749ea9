#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kFactor = Real("factor", "The downsampling factor along each side.")
                             .at_least(1)
                             .by_default(4)
                             .labelled("Downsampling factor");

void corrupt(Image& image, const Settings& settings, Random& /*random*/) {
  const auto reduce_length = [&](Index length) {
    return std::max<Index>(1, std::lround(static_cast<double>(length) / settings[kFactor]));
  };
  const arma::fmat downsampled =
      resize(image.pixels, reduce_length(image.width()), reduce_length(image.height()));
  const double scale_x =
      static_cast<double>(downsampled.n_rows) / static_cast<double>(image.width());
  const double scale_y =
      static_cast<double>(downsampled.n_cols) / static_cast<double>(image.height());
  image.pixels = warp(downsampled, {scale_x, 0, (scale_x - 1) / 2, 0, scale_y, (scale_y - 1) / 2},
                      image.width(), image.height());
}

bool is_harmless(const Settings& settings) { return settings[kFactor] == 1; }

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "low-resolution",
          .summary = "Downsamples by area averaging, and upsamples bilinearly to the original size",
          .parameters = {kFactor},
          .role = Noise{.corrupt = corrupt, .level = kFactor.name, .harmless = is_harmless},
          .title = "low resolution"};
}
