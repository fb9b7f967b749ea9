// Projects onto the principal axes of the class means. Put your own algorithm in fit().

#include <facelab/plugin.h>

using namespace facelab;

static Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  // Samples are columns. facelab/training_set.h lists the available statistics.
  const Eigen axes = training.decompose(training.class_means().each_col() - training.mean());
  const Index component_count = count_to_keep(settings, kDimensions, axes.values.n_elem);
  return {.map = Projection{axes.vectors.head_cols(component_count)}, .spectrum = axes.values};
}

FACELAB_PLUGIN() {
  return {.name = "my-plugin",
          .summary = "The principal axes of the class means",
          .parameters = {kDimensions},
          .role = Method{.fit = fit, .invariant = always, .nested = kDimensions.name}};
}
