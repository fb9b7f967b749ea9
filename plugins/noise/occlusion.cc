#include <facelab/files.h>
#include <facelab/plugin.h>

#include <mutex>

using namespace facelab;

namespace {

constexpr auto kArea = Real("area", "The fraction of the image area that is occluded.")
                           .between(0, 1)
                           .by_default(0.2)
                           .labelled("Occluded fraction of the image");
constexpr auto kFill = Choice("fill",
                              "The content of the occluder. `texture` is multiscale noise that "
                              "ranges from black to white.")
                           .among("texture black")
                           .by_default("texture")
                           .unless("image");
constexpr auto kImage = Path("image", "An image that is stretched over the occluded area.");

/// Returns fractal value noise in [0, 1] (width × height). Each octave has twice the frequency of
/// the previous one, and 0.7 times its amplitude.
arma::fmat generate_texture(Index width, Index height, Random& random) {
  arma::fmat sum(width, height);
  float amplitude = 1;
  for (Index cell_count = 2; cell_count <= std::max<Index>(2, std::max(width, height));
       cell_count *= 2) {
    arma::fmat grid =
        arma::conv_to<arma::fmat>::from(random.uniform_uint16((cell_count + 1) * (cell_count + 1)));
    grid.reshape(cell_count + 1, cell_count + 1);
    const double step =
        static_cast<double>(cell_count) / static_cast<double>(std::max(width, height));
    sum += amplitude * warp(grid, {step, 0, 0, 0, step, 0}, width, height);
    amplitude *= 0.7F;
  }
  sum -= sum.min();
  return sum / std::max(sum.max(), 1.0F);
}

/// Returns the image in `file` with the size and channels of `format`, and values in [0, 1].
const Image& get_occluder_image(const std::filesystem::path& file, const Format& format) {
  static std::mutex mutex;
  static std::map<std::tuple<std::filesystem::path, Index, Index, Index>, Image> cache;
  const std::lock_guard lock(mutex);
  Image& occluder = cache[{file, format.width, format.height, format.channels}];
  if (!occluder.pixels.empty()) return occluder;
  const std::string bytes = read_file(file);
  try {
    occluder = decode_image(bytes, format.channels == 1 ? ColorMode::kGray : ColorMode::kRgb);
  } catch (const InputError& error) {
    refuse("the occluder {}: {}", file.string(), error.what());
  }
  occluder.transform_channels([&](const arma::fmat& pixels) -> arma::fmat {
    return resize(pixels, format.width, format.height) / occluder.white;
  });
  return occluder;
}

/// Returns the occluder's pixels in [0, 1], laid out as those of an image of `format`.
arma::fmat make_occluder(const Format& format, const Settings& settings, Random& random) {
  if (const auto file = settings.find(kImage)) return get_occluder_image(*file, format).pixels;
  return arma::repmat(settings.is(kFill, "black")
                          ? arma::fmat(format.width, format.height)
                          : generate_texture(format.width, format.height, random),
                      1, format.channels);
}

void corrupt(Image& image, const Settings& settings, Random& random) {
  const double pixel_count = settings[kArea] * static_cast<double>(image.width() * image.height());
  if (pixel_count < 0.5) return;
  const auto round_length = [](double length, Index max_length) {
    return std::clamp<Index>(std::lround(length), 1, max_length);
  };
  const Index short_side =
      round_length(std::sqrt(pixel_count), std::min(image.width(), image.height()));
  const Index long_side = round_length(pixel_count / static_cast<double>(short_side),
                                       std::max(image.width(), image.height()));
  const bool is_square = short_side < std::min(image.width(), image.height());
  const Index width = is_square || image.width() <= image.height() ? short_side : long_side;
  const Index height = is_square || image.width() > image.height() ? short_side : long_side;
  const Index x = random.uniform_index(image.width() - width + 1);
  const Index y = random.uniform_index(image.height() - height + 1);
  const arma::fmat occluder =
      image.required_white() *
      make_occluder({.width = width, .height = height, .channels = image.channels}, settings,
                    random);
  for (Index channel = 0; channel < image.channels; ++channel) {
    image.pixels.submat(x, channel * image.height() + y, arma::size(width, height)) =
        occluder.cols(channel * height, (channel + 1) * height - 1);
  }
}

bool is_harmless(const Settings& settings) { return settings[kArea] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "occlusion",
      .summary = "Occludes a square at a uniformly random position",
      .manual =
          "If the square does not fit in the image, it is replaced by a band of the same area.",
      .parameters = {kArea, kFill, kImage},
      .role = Noise{
          .corrupt = corrupt, .level = kArea.name, .harmless = is_harmless, .accepts_color = true}};
}
