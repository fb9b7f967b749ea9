#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

double compute_fraction(const arma::umat& mask) {
  return static_cast<double>(arma::accu(mask)) / static_cast<double>(mask.n_elem);
}

TEST_CASE("Pixel noise has the documented distributions") {
  const arma::fmat salt_pepper =
      apply_noise("salt-pepper", "probability: 0.3", make_gray_image(100));
  CHECK(compute_fraction(salt_pepper == 0) == Approx(0.15).margin(0.004));
  CHECK(compute_fraction(salt_pepper == 255) == Approx(0.15).margin(0.004));
  CHECK(compute_fraction(salt_pepper == 100) == Approx(0.7).margin(0.005));
  CHECK(compute_fraction(apply_noise("salt-pepper", "probability: 1", make_gray_image(100)) ==
                         100) == 0);

  const arma::fvec replaced = arma::vectorise(
      arma::floor(apply_noise("random-pixels", "probability: 0.5", make_gray_image(100)) + 0.5));
  CHECK(compute_fraction(replaced != 100) == Approx(0.5 * 255 / 256).margin(0.005));
  CHECK(compute_fraction(replaced == 0) == Approx(0.5 / 256).margin(0.0005));
  CHECK(compute_fraction(replaced == 255) == Approx(0.5 / 256).margin(0.0005));

  const arma::fvec additive_noise =
      arma::vectorise(apply_noise("gaussian", "sigma: 0.1", make_gray_image(100))) - 100;
  CHECK(arma::stddev(additive_noise) == Approx(25.5).margin(0.2));
  CHECK(compute_fraction(additive_noise > 51) == Approx(0.02275).margin(0.002));
}

TEST_CASE("Occlusion, shift and illumination have the requested magnitude") {
  CHECK(compute_fraction(apply_noise("occlusion", "area: 0.4, fill: black", make_gray_image(100)) ==
                         0) == Approx(0.4).margin(0.003));
  CHECK(compute_fraction(apply_noise("occlusion", "area: 0.9, fill: black", make_gray_image(100)) ==
                         0) == Approx(0.9).margin(0.003));
  const arma::fmat textured = apply_noise("occlusion", "area: 0.25", make_gray_image(100));
  CHECK(compute_fraction(textured != 100) == Approx(0.25).margin(0.003));
  CHECK(textured.max() - textured.min() == 255);

  Image impulse = make_gray_image(0);
  impulse.pixels(150, 200) = 200;
  const arma::fmat shifted = apply_noise("shift", "pixels: 7", impulse) / 200;
  CHECK(std::hypot(arma::dot(arma::sum(shifted, 1), arma::regspace<arma::fvec>(0, 299)) - 150,
                   arma::dot(arma::sum(shifted, 0), arma::regspace<arma::frowvec>(0, 399)) - 200) ==
        Approx(7).margin(0.01));

  const arma::fmat illuminated = apply_noise("illumination", "strength: 0.5", make_gray_image(100));
  CHECK(std::hypot(illuminated(299, 0) - illuminated(0, 0),
                   illuminated(0, 399) - illuminated(0, 0)) == Approx(100).margin(0.01));
  CHECK(illuminated(0, 0) + illuminated(299, 399) == Approx(200));
}

TEST_CASE("A centered mask of even size does not shift an impulse") {
  const PluginSpec blur =
      make_spec(Kind::kNoise, "rotate-blur", "degrees: 0, mask: 4, centered: true");
  Image image{arma::fmat(9, 9)};
  image.pixels(4, 4) = 64;
  Random random(1);
  blur.role<Noise>().corrupt(image, blur.settings, random);
  const arma::vec weights = {0, 0, 1, 2, 2, 2, 1, 0, 0};
  CHECK(relative_error(arma::conv_to<arma::mat>::from(image.pixels), weights * weights.t()) < 1e-6);
}

}  // namespace
}  // namespace facelab::test
