#include "support/bundled_plugins.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Dimension tests control the type I error and recover d = 2 in simulations") {
  constexpr int kRunCount = 300;
  for (const char* name : {"sirface", "saveface"}) {
    for (const char* test : {"chi-square", "permutation"}) {
      const PluginSpec method = make_spec(
          Kind::kMethod, name,
          fmt::format("choose_by: {}, pca_dimensions: 5, permutations: 99, test_up_to: 2", test));
      const char* differences =
          name == std::string("sirface")
              ? "classes: 4, per_class: 150, mean_dimensions: 2, mean_shift: 1"
              : "classes: 3, per_class: 200, mean_dimensions: 0, variance_dimensions: 2, "
                "variance_ratio: 4";
      PluginSpec reader =
          make_spec(Kind::kReader, "gaussian", fmt::format("features: 5, {}", differences));
      double rejection_rate = 0;
      double recovery_rate = 0;
      for (int seed = 1; seed <= kRunCount; ++seed) {
        const Collection data =
            reader.role<Reader>().read(reader.settings.with("seed", std::to_string(seed)));
        const TrainingSet training(
            data.features,
            arma::regspace<arma::uvec>(0, 599) / reader.settings[Integer("per_class", "")],
            {.width = 5});
        Random random(seed);
        const Model model = method.role<Method>().fit(training, method.settings, random);
        rejection_rate += model.tests.at(2).p_value <= 0.05 ? 1.0 / kRunCount : 0;
        recovery_rate += model.chosen == "dimensions=2" ? 1.0 / kRunCount : 0;
      }
      fmt::print("{} with {}: type I error rate {:.3f}, recovery rate {:.3f}\n", name, test,
                 rejection_rate, recovery_rate);
      CHECK(rejection_rate == Approx(0.05).margin(0.035));
      CHECK(recovery_rate >= 0.85);
    }
  }
}

}  // namespace
}  // namespace facelab::test
