#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  const arma::vec negatives = arma::accu(totals.actual) - totals.actual;
  const arma::vec true_negatives = negatives - (totals.predicted - totals.true_positives);
  if (input.positive_class)
    return true_negatives[*input.positive_class] / negatives[*input.positive_class];
  const arma::uvec tested = arma::find(totals.actual);
  return compute_macro_average(true_negatives(tested), negatives(tested));
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "specificity",
      .summary = "The true negative rate, TN / (TN + FP)",
      .manual =
          "Of two classes, that of the dataset's `positive_class`. Of more, the mean over the "
          "tested classes.",
      .role = Measure{.compute = compute, .uses_positive_class = true, .minimum = 0, .maximum = 1},
      .title = "Specificity"};
}
