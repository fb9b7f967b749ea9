// Generates noisy stripes with one orientation per class. To read files instead, declare a Path
// parameter and see facelab/files.h.

#include <facelab/plugin.h>

using namespace facelab;

constexpr auto kPerClass =
    Integer("per_class", "The number of images per class.").between(1, 500).by_default(10);

static Collection read(const Settings& settings) {
  constexpr Index kClassCount = 6;
  Collection collection{.samples = {}, .is_synthetic = true};
  for (Index i = 0; i < kClassCount * settings[kPerClass]; ++i) {
    collection.samples.push_back({std::to_string(i), {{"class", std::to_string(i % kClassCount)}}});
  }
  // This is called only for the samples that the experiment selects, and on any thread.
  collection.image = [](Index i) {
    const arma::mat x = arma::repmat(arma::regspace(0, 23), 1, 24);
    const double angle = 0.02 * static_cast<double>(i % kClassCount);
    const arma::mat stripes = arma::sin(std::cos(angle) * x + std::sin(angle) * x.t());
    return Image{arma::conv_to<arma::fmat>::from(128 + 40 * (stripes + Random(i).normal(24, 24)))};
  };
  return collection;
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "Synthetic stripes",
          .parameters = {kPerClass},
          .role = Reader{read}};
}
