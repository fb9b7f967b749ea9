#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kExponent =
    Real("gamma", "The exponent of the gamma correction.").above(0).at_most(1).by_default(0.2);
constexpr auto kInnerSigma =
    Real("sigma0", "The standard deviation of the inner Gaussian, in pixels.")
        .between(0, 50)
        .by_default(1);
constexpr auto kOuterSigma =
    Real("sigma1", "The standard deviation of the outer Gaussian, in pixels.")
        .between(0, 50)
        .by_default(2);
constexpr auto kAlpha = Real("alpha",
                             "The exponent α of the contrast equalization. Small values reduce the "
                             "influence of outliers.")
                            .between(0.05, 2)
                            .by_default(0.1);
constexpr auto kTau = Real("tau",
                           "The threshold τ of the contrast equalization, which bounds the "
                           "absolute value of the output.")
                          .above(0)
                          .by_default(10);

void filter(Image& image, const Settings& settings) {
  if (settings[kInnerSigma] >= settings[kOuterSigma]) {
    decline("sigma0 must be smaller than sigma1; got {} and {}", settings[kInnerSigma],
            settings[kOuterSigma]);
  }
  const auto alpha = static_cast<float>(settings[kAlpha]);
  const auto tau = static_cast<float>(settings[kTau]);
  image.apply_gamma(static_cast<float>(settings[kExponent]));
  arma::fmat& x = image.pixels;
  image.white = 0;
  x -= x.min();  // Makes a constant image exactly zero, so no rounding error is amplified.
  x = gaussian_blur(x, settings[kInnerSigma]) - gaussian_blur(x, settings[kOuterSigma]);

  // Both equalization stages divide by a mean of |x|^alpha; the second clips |x| at tau first.
  const arma::fvec powers = arma::pow(arma::abs(x.as_col()), alpha);
  const float first_mean = arma::mean(powers);
  if (first_mean == 0) return;
  const float second_mean = arma::mean(arma::clamp(powers / first_mean, 0, std::pow(tau, alpha)));
  x *= 2 / (tau * std::pow(first_mean * second_mean, 1 / alpha));
  x = tau - 2 * tau / (arma::exp(x) + 1);  // tau tanh(x / tau), at a third of the cost.
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "tan-triggs",
          .summary =
              "Illumination normalization: gamma correction, difference of Gaussians and contrast "
              "equalization",
          .manual =
              "Follows Tan and Triggs (2010). After gamma correction and filtering, with "
              "replicated borders, the image x is divided by mean(abs(x)^α)^(1/α), then by "
              "mean(min(τ, abs(x))^α)^(1/α), and is finally mapped to τ tanh(x / τ).",
          .parameters = {kExponent, kInnerSigma, kOuterSigma, kAlpha, kTau},
          .role = Preprocessor{.filter = filter},
          .title = "Tan-Triggs"};
}
