// The mean reciprocal rank of the true class. Put your own formula in compute().

#include <facelab/plugin.h>

using namespace facelab;

static double compute(const Measure::Input& input) {
  double sum = 0;
  for (Index j = 0; j < input.true_classes.n_elem; ++j) {
    // The scores are class_count × probe_count. A tie counts against the true class.
    const Index rank = arma::accu(input.scores.col(j) >= input.scores(input.true_classes[j], j));
    sum += 1 / static_cast<double>(rank);
  }
  return sum / static_cast<double>(input.true_classes.n_elem);
}

FACELAB_PLUGIN() {
  // Without needs_scores, only the true and the predicted classes are given.
  return {.name = "my-plugin",
          .summary = "The mean reciprocal rank of the true class",
          .role = Measure{.compute = compute, .needs_scores = true, .minimum = 0, .maximum = 1}};
}
