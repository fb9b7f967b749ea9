#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kSize =
    Choice("size", "The side length of the window, in pixels.").among("3 5 7 9").by_default("3");

FACELAB_VECTORIZED void compare_exchange(float* __restrict low, float* __restrict high,
                                         Index count) {
  for (Index i = 0; i < count; ++i) {
    const float minimum = std::min(low[i], high[i]);
    high[i] = std::max(low[i], high[i]);
    low[i] = minimum;
  }
}

/// Runs a selection sort up to the median, vectorized across a chunk of pixels.
void filter(Image& image, const Settings& settings) {
  constexpr Index kChunkSize = 256;
  const Index window_size = std::stoul(settings[kSize]);
  const Index median_index = window_size * window_size / 2;
  const arma::fmat padded = pad(image.pixels, window_size / 2, window_size / 2);
  // The padded image is processed as a flat array, and the results for the padding are discarded.
  const Index count = padded.n_rows * (image.height() - 1) + image.width();
  arma::fmat medians(padded.n_rows, image.height());
  arma::fmat window(kChunkSize, window_size * window_size);
  for (Index offset = 0; offset < count; offset += kChunkSize) {
    const Index chunk_size = std::min(kChunkSize, count - offset);
    for (Index k = 0; k < window.n_cols; ++k) {
      std::copy_n(padded.colptr(k / window_size) + k % window_size + offset, chunk_size,
                  window.colptr(k));
    }
    for (Index a = 0; a <= median_index; ++a) {
      for (Index b = a + 1; b < window.n_cols; ++b)
        compare_exchange(window.colptr(a), window.colptr(b), chunk_size);
    }
    std::copy_n(window.colptr(median_index), chunk_size, medians.memptr() + offset);
  }
  image.pixels = medians.head_rows(image.width());
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "median",
          .summary = "Median filter over a square window, with replicated borders",
          .parameters = {kSize},
          .role = Preprocessor{.filter = filter, .keeps_bytes = true},
          .title = "median filter"};
}
