#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kExponent = Real("gamma", "The exponent. Values below 1 brighten dark regions.")
                               .above(0)
                               .at_most(10)
                               .by_default(0.5);

void filter(Image& image, const Settings& settings) {
  image.apply_gamma(static_cast<float>(settings[kExponent]));
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "gamma",
          .summary =
              "Gamma correction: maps each pixel x to white · (x / white)^gamma, without rounding",
          .parameters = {kExponent},
          .role = Preprocessor{.filter = filter},
          .title = "gamma correction"};
}
