#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  return compute_macro_average(2 * totals.true_positives, totals.actual + totals.predicted);
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "macro_f1",
      .summary = "The mean F1 score of the classes that were tested or predicted",
      .manual = "A class's F1 score is 2 TP / (2 TP + FP + FN).",
      .role = Measure{.compute = compute, .needs_every_class = true, .minimum = 0, .maximum = 1},
      .title = "Macro F1"};
}
