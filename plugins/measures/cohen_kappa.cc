#include <facelab/plugin.h>

using namespace facelab;

namespace {

double compute(const Measure::Input& input) {
  const ClassTotals totals(input);
  const double count = arma::accu(totals.actual);
  const double chance = arma::dot(totals.actual, totals.predicted);
  return (count * arma::accu(totals.true_positives) - chance) / (count * count - chance);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "cohen_kappa",
          .summary = "The agreement beyond chance between the true and the predicted classes",
          .manual =
              "(p_o − p_e) / (1 − p_e), where p_o is the accuracy and p_e the sum over the classes "
              "of the true fraction times the predicted fraction (Cohen 1960).",
          .role = Measure{.compute = compute, .minimum = -1, .maximum = 1},
          .title = "Cohen's kappa"};
}
