#include "pipeline/evaluation/histogram.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Histogram counts are exact for any distribution of edges") {
  const arma::vec normal = Random(2).normal(700, 1);
  const std::map<std::string, arma::vec> distributions = {
      {"normal", normal},
      {"ties", arma::round(3 * normal)},
      {"all equal", arma::ones(700)},
      {"long tail", arma::exp(40 * normal)},
      {"range overflows", 1.7e308 * arma::tanh(normal)},
      {"range underflows", 1e-320 * normal}};
  for (const auto& [name, values] : distributions) {
    for (const Index edge_count : {0, 1, 2, 64, 300}) {
      CAPTURE(name, edge_count);
      const std::vector<double> edges(values.begin(), values.begin() + edge_count);
      std::vector<double> scores(values.begin(), values.end());
      scores.push_back(-arma::datum::inf);
      IndexList expected(edge_count + 1);
      for (const double score : scores)
        ++expected[std::ranges::count_if(edges, [&](double edge) { return score >= edge; })];
      CHECK(Histogram(edges).count_scores(scores) == expected);
    }
  }
}

}  // namespace
}  // namespace facelab::test
