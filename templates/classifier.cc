// Scores each class by the angle between a probe and the class mean.

#include <facelab/plugin.h>

using namespace facelab;

static Scorer fit(const TrainingSet& gallery, const Settings& /*settings*/, Random& /*random*/) {
  // The scores are class_count × probe_count. The class with the highest score is predicted.
  return {[means = arma::mat(arma::normalise(gallery.class_means()))](const arma::mat& probes) {
    return inner_products(means, arma::normalise(probes));
  }};
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "The class whose mean has the highest cosine similarity",
          .role = Classifier{.fit = fit, .invariant = always}};
}
