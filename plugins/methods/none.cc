#include <facelab/plugin.h>

using namespace facelab;

namespace {

Model fit(const TrainingSet& /*training*/, const Settings& /*settings*/, Random& /*random*/) {
  return {Embedding{[](const arma::mat& samples) { return samples; }}};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {.asks = MemoryNeeds::Asks::kMeans, .features = size.coordinates};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "none",
      .summary = "Passes the samples to the classifier unchanged",
      .manual =
          "With `standardize` and the nearest-neighbor classifier, this is the correlation method.",
      .role = Method{.fit = fit,
                     .output = Method::Output::kSamples,
                     .invariant = always,
                     .needs = estimate_memory},
      .title = "No projection"};
}
