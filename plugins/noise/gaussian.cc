#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kSigma =
    Real("sigma",
         "The standard deviation of the noise, relative to the white level or, for a table, to "
         "each feature's standard deviation in the training set.")
        .between(0, 10)
        .by_default(0.1)
        .labelled("Relative standard deviation");

void corrupt(Image& image, const Settings& settings, Random& random) {
  const arma::fvec& quantiles = get_normal_quantiles();
  const float sigma = static_cast<float>(settings[kSigma]) * image.required_white();
  const auto random_values = random.uniform_uint16(image.pixels.n_elem);
  for (Index i = 0; i < random_values.n_elem; ++i)
    image.pixels[i] += sigma * quantiles[random_values[i]];
}

void corrupt_row(arma::vec& row, const arma::vec& standard_deviations, const Settings& settings,
                 Random& random) {
  const double sigma = settings[kSigma];
  const auto random_values = random.uniform_uint16(row.n_elem);
  for (Index i = 0; i < row.n_elem; ++i)
    row[i] += sigma * standard_deviations[i] * get_normal_quantiles()[random_values[i]];
}

bool is_harmless(const Settings& settings) { return settings[kSigma] == 0; }

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "gaussian",
      .summary = "Adds independent Gaussian noise to every pixel, or to every feature of a table",
      .manual =
          "Images are clipped to the range from black to white. The noise is limited to ±4.3 "
          "standard deviations, and is independent in each color channel.",
      .parameters = {kSigma},
      .role = Noise{.corrupt = corrupt,
                    .level = kSigma.name,
                    .harmless = is_harmless,
                    .corrupt_row = corrupt_row,
                    .accepts_color = true},
      .title = "Gaussian noise"};
}
