// The literal values are from scikit-learn 1.9 and SciPy.

#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

arma::mat compute_classifier_scores(const std::string& name, const std::string& parameters) {
  const PluginSpec classifier = make_spec(Kind::kClassifier, name, parameters);
  const TrainingSet training = make_formula_training_set();
  Random random(1);
  return compute_scores(classifier.role<Classifier>().fit(training, classifier.settings, random),
                        training, make_formula_points(12, 100));
}

TEST_CASE("Classifiers match scikit-learn and SciPy") {
  CHECK(format_predictions(compute_classifier_scores("nearest-neighbor", "")) == "210012202012");
  CHECK(format_predictions(compute_classifier_scores("nearest-neighbor", "metric: cosine")) ==
        "211012202112");
  CHECK(format_predictions(compute_classifier_scores("nearest-neighbor", "metric: manhattan")) ==
        "210012202112");
  CHECK(
      relative_error(arma::floor(arma::max(compute_classifier_scores("nearest-neighbor", "k: 5"))),
                     arma::rowvec{2, 2, 2, 2, 3, 3, 3, 2, 2, 2, 2, 2}) == 0);
  CHECK(format_predictions(compute_classifier_scores("nearest-mean", "")) == "210012212112");
  const arma::vec log_odds = compute_classifier_scores("qda", "regularization: 0").col(0);
  CHECK(relative_error(-arma::log1p(arma::exp(-log_odds)),
                       arma::vec{-1.1123215386, -1.5363249596, -0.7851861012}) < 1e-9);
  CHECK(relative_error(compute_classifier_scores("svm", "gamma: 0.3").col(0),
                       arma::vec{2.181884354, -0.1971817246, 1.0660872591}) < 1e-4);
  CHECK_THROWS_AS(compute_classifier_scores("nearest-neighbor", "metric: chi-square"), Declined);
}

}  // namespace
}  // namespace facelab::test
