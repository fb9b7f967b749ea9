#include "facelab/linalg.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

struct ClassMoments {
  double prior;
  arma::vec mean;
  arma::mat deviations;
  arma::mat covariance;
};

TEST_CASE("Each inverse regression method has the eigenvalues of its kernel matrix") {
  // The algorithm depends on whether the class size exceeds the dimension, or its square.
  const arma::uvec labels = arma::join_cols(arma::uvec(3, arma::fill::value(2)),
                                            arma::uvec(9, arma::fill::ones), arma::uvec(20));
  const arma::mat x = arma::exp(Random(1).normal(4, 32) / 2);
  const arma::mat z =
      arma::inv(arma::sqrtmat_sympd(arma::cov(x.t(), 1))) * (x.each_col() - arma::mean(x, 1));
  const TrainingSet training(x, labels, {.width = 4});
  std::vector<ClassMoments> classes;
  for (Index k = 0; k < 3; ++k) {
    const arma::mat class_samples = z.cols(training.members(k));
    classes.push_back({training.class_sizes()[k] / 32, arma::mean(class_samples, 1),
                       class_samples.each_col() - arma::mean(class_samples, 1),
                       arma::cov(class_samples.t(), 1)});
  }
  const auto average = [&](const std::function<arma::mat(const ClassMoments&)>& term) {
    arma::mat sum(4, 4);
    for (const ClassMoments& moments : classes) sum += moments.prior * term(moments);
    return sum;
  };
  const auto square = [](const arma::mat& m) { return arma::mat(m * m); };
  using C = const ClassMoments&;
  const arma::mat identity = arma::eye(4, 4);
  const arma::mat pooled = average([](C c) { return c.covariance; });
  const std::map<std::string, arma::mat> matrices = {
      {"sirface", average([](C c) { return arma::mat(c.mean * c.mean.t()); })},
      {"saveface", average([&](C c) { return square(identity - c.covariance); })},
      {"sir-ii", average([&](C c) { return square(c.covariance - pooled); })},
      {"directional-regression", average([&](C a) {
         return average([&](C b) {
           return square(2 * identity - a.covariance - b.covariance -
                         (a.mean - b.mean) * (a.mean - b.mean).t());
         });
       })},
      {"third-moment", average([](C c) {
         arma::mat moment(16, 4);
         c.deviations.each_col([&](const arma::vec& d) { moment += arma::kron(d, d) * d.t(); });
         return arma::mat(moment.t() * moment / std::pow(c.deviations.n_cols, 2));
       })}};
  for (const auto& [name, matrix] : matrices) {
    INFO(name);
    const PluginSpec method = make_spec(Kind::kMethod, name, "pca_dimensions: 4, dimensions: 1");
    Random random(1);
    const Model model = method.role<Method>().fit(training, method.settings, random);
    const Eigen expected = eigen(matrix);
    CHECK(relative_error(model.spectrum, expected.values.head(model.spectrum.n_elem)) < 1e-10);
    const arma::mat features =
        std::get<Projection>(model.map).basis.t() * (x.each_col() - training.mean());
    CHECK(relative_error(arma::abs(features), arma::abs(expected.vectors.col(0).t() * z)) < 1e-8);
  }
}

}  // namespace
}  // namespace facelab::test
