#include "pipeline/fitter.h"
#include "app/conformance/plugin_outputs.h"
#include "data/samples/batch.h"
#include "pipeline/fitted_pipeline.h"
#include "pipeline/probes.h"
#include "pipeline/training_data.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Every invariant method gives the same scores in span coordinates as on pixels") {
  const ToyData toy = make_ordinary_images();
  const auto classifier =
      std::make_shared<PluginSpec>(make_spec(Kind::kClassifier, "nearest-neighbor"));
  for (const std::string& name : Registry().list_names(Kind::kMethod)) {
    INFO(name);
    PluginSpec method = make_spec(Kind::kMethod, name);
    if (!method.role<Method>().invariant(method.settings)) continue;
    LoadedPlugin on_pixels = *method.plugin;
    std::get<Method>(on_pixels.role).invariant = never;
    std::vector<arma::mat> scores;
    for (const LoadedPlugin* plugin : std::vector<const LoadedPlugin*>{method.plugin, &on_pixels}) {
      method.plugin = plugin;
      const Pipeline pipeline{
          {},
          std::make_shared<PluginSpec>(method),
          method.role<Method>().output == Method::Output::kScores ? nullptr : classifier};
      Fitter fitter(std::make_shared<TrainingData>(toy.train), nullptr, Random(1));
      const FittedPipeline fitted = fitter.fit(Candidate::from_pipeline(pipeline));
      CHECK((fitted.method->training().samples().n_rows == 18UL * 16) == (plugin == &on_pixels));
      scores.push_back(Probes(toy.probes).score(fitted, false).identification);
    }
    CHECK(format_predictions(scores[0]) == format_predictions(scores[1]));
    CHECK(relative_error(scores[0], scores[1]) < 1e-7);
  }
}

TEST_CASE("A method that needs images declines three channels") {
  const auto fit_pipeline = [](const std::string& method, Index channel_count) {
    const Batch images(Format{6, 4, true, 0, false, false, channel_count},
                       Random(1).normal(24 * channel_count, 12));
    const Pipeline pipeline{
        {},
        std::make_shared<PluginSpec>(make_spec(Kind::kMethod, method)),
        std::make_shared<PluginSpec>(make_spec(Kind::kClassifier, "nearest-neighbor"))};
    Fitter fitter(std::make_shared<TrainingData>(
                      LabeledSamples{images, arma::regspace<arma::uvec>(0, 11) / 4}),
                  nullptr, Random(1));
    fitter.fit(Candidate::from_pipeline(pipeline));
  };
  CHECK_NOTHROW(fit_pipeline("2dpca", 1));
  CHECK_THROWS_AS(fit_pipeline("2dpca", 3), Declined);
  CHECK_NOTHROW(fit_pipeline("eigenfaces", 3));
}

}  // namespace
}  // namespace facelab::test
