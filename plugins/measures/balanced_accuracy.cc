#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  return compute_macro_average(totals.true_positives, totals.actual);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "balanced_accuracy",
          .summary = "The mean recall of the tested classes",
          .manual = "A class's recall is TP / (TP + FN).",
          .role = Measure{.compute = compute, .minimum = 0, .maximum = 1},
          .title = "Balanced accuracy"};
}
