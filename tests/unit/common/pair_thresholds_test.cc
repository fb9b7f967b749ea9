#include "common/pair_thresholds.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("ThresholdSelector agrees with an exhaustive search on the folds that it may use") {
  Random random(3);
  for (int round = 0; round < 50; ++round) {
    PairList pairs;
    arma::vec scores(40);
    for (double& score : scores) {
      pairs.add(0, 0, random.uniform() < 0.5);
      score = std::round(3 * random.normal()) + 2 * pairs.is_genuine.back();  // With many ties.
    }
    ThresholdSelector selector;
    selector.add(scores, pairs, 0);
    selector.add(arma::vec(-scores), pairs, 1);
    const arma::uvec is_genuine = arma::conv_to<arma::uvec>::from(pairs.is_genuine);
    const auto count_correct = [&](double threshold) {
      return arma::accu((scores >= threshold) == is_genuine);
    };
    const auto [threshold, correct_count] = selector.maximize_accuracy(1);
    CHECK(count_correct(threshold) == correct_count);
    for (const double other : arma::vec(arma::regspace(-20, 20)))
      CHECK(count_correct(other) + (other < threshold ? 1 : 0) <=
            correct_count + (std::isinf(threshold) ? 1 : 0));

    const arma::vec impostors = scores(arma::find(is_genuine == 0));
    const double limit = 0.2 * static_cast<double>(impostors.n_elem);
    const double strict_threshold = selector.limit_false_matches(0.2, 1);
    CHECK(static_cast<double>(arma::accu(impostors >= strict_threshold)) <= limit + 1e-9);
    CHECK(static_cast<double>(arma::accu(impostors >= strict_threshold - 1e-9)) > limit);
    CHECK(std::isnan(selector.limit_false_matches(0.02, 1)));
  }
}

TEST_CASE("ThresholdSelector separates adjacent doubles, and is midway between other scores") {
  const PairList pairs{{0, 0}, {0, 0}, {0, 1}};
  for (const auto& [high, expected] :
       {std::pair(3.0, 2.0), {std::nextafter(1.0, 2.0), std::nextafter(1.0, 2.0)}}) {
    ThresholdSelector selector;
    selector.add(std::vector{1.0, high}, pairs, 0);
    CHECK(selector.maximize_accuracy().threshold == expected);
  }
}

}  // namespace
}  // namespace facelab::test
