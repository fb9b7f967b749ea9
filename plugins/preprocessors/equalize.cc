#include <facelab/plugin.h>

using namespace facelab;

namespace {

void filter(Image& image, const Settings& /*settings*/) {
  arma::fmat& pixels = image.pixels;
  if (!image.is_whole || image.white == 0) {
    const float range = pixels.max() - pixels.min();
    pixels = arma::round((pixels - pixels.min()) * (range > 0 ? 255 / range : 0));
    image.white = 255;
    image.is_whole = true;
  }
  arma::vec histogram(static_cast<Index>(image.white) + 1);
  for (const float level : pixels) ++histogram[static_cast<Index>(level)];
  const double darkest_count = histogram[static_cast<Index>(pixels.min())];
  const double remaining_count = static_cast<double>(pixels.n_elem) - darkest_count;
  if (remaining_count == 0) return;
  const arma::vec lookup_table =
      (arma::cumsum(histogram) - darkest_count) * (image.white / remaining_count);
  pixels.transform(
      [&](float level) { return static_cast<float>(lookup_table[static_cast<Index>(level)]); });
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "equalize",
      .summary = "Histogram equalization",
      .manual =
          "Maps gray level v to white · (C(v) − C₀) / (N − C₀), where C is the cumulative "
          "histogram, C₀ is the count of the darkest level and N is the number of pixels. Images "
          "that are not integer-valued, or have no fixed range, are first quantized to 256 levels.",
      .role = Preprocessor{.filter = filter, .keeps_bytes = true},
      .title = "equalization"};
}
