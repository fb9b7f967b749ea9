#include <facelab/plugin.h>

using namespace facelab;

namespace {

Mapping fit(const TrainingSet& training, const Settings& /*settings*/) {
  arma::vec standard_deviations = training.standard_deviations();
  standard_deviations.replace(0, 1);
  return [mean = training.mean(), standard_deviations](const arma::mat& samples) {
    arma::mat scores = allocate_matrix(samples.n_rows, samples.n_cols);
    parallel_for_blocks(
        samples.n_cols, 1 + (1 << 18) / samples.n_rows, [&](Index first, Index count) {
          for (Index j = first; j < first + count; ++j)
            scores.unsafe_col(j) = (samples.unsafe_col(j) - mean) / standard_deviations;
        });
    return scores;
  };
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {.asks = MemoryNeeds::Asks::kSamples, .features = size.coordinates};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "z-score",
          .summary =
              "Scales each feature to zero mean and unit variance, using the statistics of the "
              "training set",
          .manual = "The variance has divisor n. A constant feature is centered but not scaled.",
          .role = Preprocessor{.learn = fit, .has_one_scale = true, .needs = estimate_memory}};
}
