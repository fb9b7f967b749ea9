#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  const double count = arma::accu(totals.actual);
  const double covariance =
      count * arma::accu(totals.true_positives) - arma::dot(totals.actual, totals.predicted);
  const double variance_product = (count * count - arma::dot(totals.actual, totals.actual)) *
                                  (count * count - arma::dot(totals.predicted, totals.predicted));
  return variance_product > 0 ? covariance / std::sqrt(variance_product) : 0;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "matthews_correlation",
          .summary = "The correlation between the true and the predicted classes",
          .manual =
              "For more than two classes, Gorodkin's (2004) generalization. It is 0 if either has "
              "only one class.",
          .role = Measure{.compute = compute, .minimum = -1, .maximum = 1},
          .title = "Matthews correlation"};
}
