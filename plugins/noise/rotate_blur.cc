#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kDegrees =
    Real(
        "degrees",
        "The maximum rotation, in degrees. The angle is uniform between −`degrees` and +`degrees`.")
        .between(0, 180)
        .by_default(6)
        .labelled("Maximum rotation (degrees)");
constexpr auto kMask =
    Integer("mask", "The side length of the box filter, in pixels.").between(1, 255).by_default(1);

constexpr auto kCentered = Flag("centered",
                                "Extends a filter of even size by one row and column, with half "
                                "weight on its border, so that it does not shift the image.")
                               .derived("false");

void corrupt(Image& image, const Settings& settings, Random& random) {
  if (const double max_angle = settings[kDegrees] * arma::datum::pi / 180; max_angle > 0) {
    const double angle = random.uniform(-max_angle, max_angle);
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    const double center_x = static_cast<double>(image.width() - 1) / 2;
    const double center_y = static_cast<double>(image.height() - 1) / 2;
    image.pixels = warp(image.pixels,
                        {c, -s, center_x - c * center_x + s * center_y, s, c,
                         center_y - s * center_x - c * center_y},
                        image.width(), image.height());
  }
  if (const Index mask_size = settings[kMask]; mask_size > 1) {
    const bool has_half_weights = mask_size % 2 == 0 && settings.find(kCentered).value_or(false);
    arma::fvec weights(has_half_weights ? mask_size + 1 : mask_size,
                       arma::fill::value(1 / static_cast<float>(mask_size)));
    if (has_half_weights) weights.front() = weights.back() = weights[1] / 2;
    image.pixels = smooth(image.pixels, weights);
  }
}

bool is_harmless(const Settings& settings) {
  return settings[kDegrees] == 0 && settings[kMask] == 1;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "rotate-blur",
          .summary = "A random rotation, followed by a box blur",
          .manual =
              "The rotation is about the image center, with bilinear interpolation and replicated "
              "borders. As in OpenCV, a filter of even size extends one pixel farther up and left, "
              "which shifts the image by half a pixel. If the noise applies to only the training "
              "or only the test images, set `centered: true`.",
          .parameters = {kDegrees, kMask, kCentered},
          .role = Noise{.corrupt = corrupt, .level = kDegrees.name, .harmless = is_harmless},
          .title = "rotation and blur"};
}
