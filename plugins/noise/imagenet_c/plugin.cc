#include "planes.h"

using namespace facelab;

namespace {

constexpr Index kMinSide = 32;
constexpr Index kMaxSide = 32766;  ///< The limit of cv::remap().

constexpr auto kCorruption =
    Choice("corruption",
           "The last four are the validation corruptions, which the mean omits by convention.")
        .among(
            "gaussian_noise shot_noise impulse_noise defocus_blur glass_blur motion_blur zoom_blur "
            "snow frost fog brightness contrast elastic_transform pixelate jpeg_compression "
            "speckle_noise gaussian_blur spatter saturate")
        .swept_by_default(
            "gaussian_noise shot_noise impulse_noise defocus_blur glass_blur motion_blur zoom_blur "
            "snow frost fog brightness contrast elastic_transform pixelate jpeg_compression");
constexpr auto kSeverity = Integer("severity", "The strength of the corruption. 0 is clean.")
                               .at_most(imagenet_c::kSeverityCount)
                               .swept_by_default("1 2 3 4 5")
                               .labelled("Severity");

imagenet_c::Corruption* find_corruption(const std::string& name) {
  using namespace imagenet_c;
  static const std::map<std::string, Corruption*> corruptions = {
      {"gaussian_noise", add_gaussian_noise},
      {"shot_noise", add_shot_noise},
      {"impulse_noise", add_impulse_noise},
      {"defocus_blur", apply_defocus_blur},
      {"glass_blur", apply_glass_blur},
      {"motion_blur", apply_motion_blur},
      {"zoom_blur", apply_zoom_blur},
      {"snow", add_snow},
      {"frost", add_frost},
      {"fog", add_fog},
      {"brightness", raise_brightness},
      {"contrast", reduce_contrast},
      {"elastic_transform", apply_elastic_transform},
      {"pixelate", pixelate},
      {"jpeg_compression", compress_as_jpeg},
      {"speckle_noise", add_speckle_noise},
      {"gaussian_blur", apply_gaussian_blur},
      {"spatter", add_spatter},
      {"saturate", change_saturation}};
  return corruptions.at(name);
}

bool is_harmless(const Settings& settings) { return settings[kSeverity] == 0; }

void corrupt(Image& image, const Settings& settings, Random& random) {
  if (is_harmless(settings)) return;
  if (std::min(image.width(), image.height()) < kMinSide ||
      std::max(image.width(), image.height()) > kMaxSide) {
    decline("the images are {}x{}, but each side must have {} to {} pixels", image.width(),
            image.height(), kMinSide, kMaxSide);
  }
  const float white = image.required_white();
  const bool is_bytes = white == 255 && image.is_whole;
  if (!is_bytes) {
    image.pixels = image.pixels * (255 / white) + 0.5F;
    image.white = 255;
  }
  imagenet_c::truncate_to_bytes(image.pixels);
  find_corruption(settings[kCorruption])(image, settings[kSeverity] - 1, random);
  imagenet_c::truncate_to_bytes(image.pixels);
  if (!is_bytes) {
    image.pixels *= white / 255;
    image.white = white;
  }
}

std::vector<std::filesystem::path> list_files(const Settings& settings) {
  if (!settings.is(kCorruption, "frost")) return {};
  return imagenet_c::list_frost_files();
}

}  // namespace

FACELAB_PLUGIN() {
  cv::setNumThreads(0);  // The host's threads each corrupt their own images.
  return {.name = "imagenet-c",
          .summary = "The common corruptions of ImageNet-C, at five severities",
          .manual =
              "The definitions are those of the package `imagecorruptions` (Michaelis et al. "
              "2019), for gray or color images of at least 32x32 pixels. `frost` requires "
              "`facelab fetch frost`.",
          .parameters = {kCorruption, kSeverity},
          .role = Noise{.corrupt = corrupt,
                        .level = kSeverity.name,
                        .harmless = is_harmless,
                        .accepts_color = true},
          .title = "ImageNet-C",
          .list_referenced_files = list_files};
}
