#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  if (!input.positive_class) return compute_macro_average(totals.true_positives, totals.actual);
  return totals.true_positives[*input.positive_class] / totals.actual[*input.positive_class];
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "sensitivity",
      .summary = "The true positive rate, TP / (TP + FN)",
      .manual =
          "Of two classes, that of the dataset's `positive_class`. Of more, the mean over the "
          "tested classes.",
      .role = Measure{.compute = compute, .uses_positive_class = true, .minimum = 0, .maximum = 1},
      .title = "Sensitivity"};
}
