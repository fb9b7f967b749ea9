#include <facelab/plugin.h>

using namespace facelab;

namespace {

void filter(Image& image, const Settings& /*settings*/) { image.convert_to_grayscale(); }

Format get_output_format(const Format& input, const Settings& /*settings*/) {
  Format output = input;
  output.channels = 1;
  return output;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "grayscale",
          .summary = "Converts color images to 0.299 R + 0.587 G + 0.114 B",
          .manual =
              "Like every step, it follows the noise. The bit depth is preserved, and grayscale "
              "images are unchanged.",
          .role = Preprocessor{.filter = filter,
                               .keeps_bytes = true,
                               .accepts_color = true,
                               .get_output_format = get_output_format}};
}
