#include "data/samples/batch.h"
#include "pipeline/stage.h"
#include "pipeline/training_data.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Normalization steps match their formulas, and are finite on constant images") {
  const arma::fvec x = arma::vectorise(make_patterned_image().pixels);
  const auto is_close = [](const arma::fmat& actual, const arma::fvec& expected) {
    return arma::approx_equal(arma::vectorise(actual), expected, "absdiff",
                              1e-4F * arma::abs(expected).max());
  };
  CHECK(is_close(apply_preprocessor("standardize"), (x - arma::mean(x)) / arma::stddev(x, 1)));
  CHECK(is_close(apply_preprocessor("unit-length"), x / arma::norm(x)));
  CHECK(is_close(apply_preprocessor("gamma", "gamma: 0.4"), 255 * arma::pow(x / 255, 0.4F)));
  CHECK(apply_preprocessor("standardize", "", make_gray_image(77)).is_zero());
  CHECK(apply_preprocessor("tan-triggs", "", make_gray_image(77)).is_zero());

  const arma::fmat gamma_corrected = arma::pow(make_patterned_image().pixels, 0.2F);
  arma::fvec y =
      arma::vectorise(gaussian_blur(gamma_corrected, 1) - gaussian_blur(gamma_corrected, 2));
  y /= std::pow(arma::mean(arma::pow(arma::abs(y), 0.1F)), 10.0F);
  y /= std::pow(arma::mean(arma::pow(arma::clamp(arma::abs(y), 0, 10), 0.1F)), 10.0F);
  CHECK(is_close(apply_preprocessor("tan-triggs"), 10 * arma::tanh(y / 10)));
}

TEST_CASE("z-score uses only the training means and standard deviations") {
  const auto make_table = [](const arma::mat& values) {
    return Batch(std::make_shared<Samples>(Format{.width = 2}, values));
  };
  const PluginSpec step = make_spec(Kind::kPreprocessor, "z-score");
  const Stage initial_stage(
      std::make_shared<TrainingData>(LabeledSamples{make_table({{1, 5}, {7, 7}}), {0, 1}}),
      nullptr);
  CHECK(relative_error(initial_stage.fit_step({&step, step.settings}, Random(1))
                           ->transform(make_table({{9, 3}, {8, 7}}))
                           .matrix(),
                       arma::mat{{3, 0}, {1, 0}}) == 0);
}

}  // namespace
}  // namespace facelab::test
