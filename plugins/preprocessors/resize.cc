#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kSize =
    Text("size", "Width x height of the result.").matching(kSizePattern, "56x56").required();

Format get_output_format(const Format& input, const Settings& settings) {
  Format output = input;
  std::tie(output.width, output.height) = parse_size(settings[kSize]);
  return output;
}

void filter(Image& image, const Settings& settings) {
  const Format output = get_output_format(image.format(), settings);
  image.transform_channels(
      [&](const arma::fmat& pixels) { return resize(pixels, output.width, output.height); });
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "resize",
          .summary = "Resizes images by area averaging, for one pipeline",
          .manual =
              "Unlike a dataset's `resize`, it follows the noise, so pipelines of different "
              "resolutions see the same corrupted images. The bit depth is preserved.",
          .parameters = {kSize},
          .role = Preprocessor{.filter = filter,
                               .keeps_bytes = true,
                               .accepts_color = true,
                               .get_output_format = get_output_format}};
}
