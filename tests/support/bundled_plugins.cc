#include "support/bundled_plugins.h"

#include "pipeline/coordinates.h"
#include "pipeline/fixed_steps.h"

namespace facelab::test {

PluginSpec make_spec(Kind kind, const std::string& name, const std::string& parameters) {
  static Registry registry;
  const LoadedPlugin* plugin = registry.find(kind, name);
  REQUIRE(plugin != nullptr);
  return make_plugin_spec(*plugin, parameters);
}

Model fit_method(const std::string& name, const std::string& parameters,
                 const TrainingSet& training) {
  const PluginSpec method = make_spec(Kind::kMethod, name, parameters);
  Random random(1);
  return method.role<Method>().fit(training, method.settings, random);
}

arma::mat compute_embedding(const std::string& name, const std::string& parameters,
                            const TrainingSet& training, const arma::mat& probes) {
  return std::get<Embedding>(fit_method(name, parameters, training).map).embed(probes);
}

arma::mat compute_scores(const Scorer& scorer, const TrainingSet& training,
                         const arma::mat& probes) {
  return scorer.score(MatrixProbes(training, probes)).identification;
}

std::string format_predictions(const arma::mat& scores) {
  std::string text;
  for (Index j = 0; j < scores.n_cols; ++j) text += std::to_string(scores.col(j).index_max());
  return text;
}

arma::fmat apply_noise(const std::string& name, const std::string& parameters, Image image) {
  const PluginSpec noise = make_spec(Kind::kNoise, name, parameters);
  Random random(3);
  noise.role<Noise>().corrupt(image, noise.settings, random);
  return image.pixels;
}

arma::fmat apply_preprocessor(const std::string& name, const std::string& parameters,
                              const Image& image) {
  const auto step = std::make_shared<PluginSpec>(make_spec(Kind::kPreprocessor, name, parameters));
  return apply_fixed_steps(make_batch(image), {step}).image(0).pixels;
}

}  // namespace facelab::test
