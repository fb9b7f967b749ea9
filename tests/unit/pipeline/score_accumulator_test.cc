#include "pipeline/evaluation/score_accumulator.h"
#include "common/matrix_conversions.h"
#include "measures/measures.h"
#include "support/testing.h"
#include "support/verification_reference.h"

namespace facelab::test {
namespace {

TEST_CASE("Verification is exact across probe blocks, with ties and beyond float precision") {
  const arma::uvec true_classes = arma::regspace<arma::uvec>(0, 299) / 10;
  arma::mat scores = arma::round(64 * Random(1).normal(30, 300));
  arma::umat is_genuine(30, 300);
  for (Index j = 0; j < 300; ++j) is_genuine(true_classes[j], j) = 1;
  scores(arma::find(is_genuine)) += 128;
  scores += 1e10;
  const Split split{.test = to_index_list(arma::regspace<arma::uvec>(0, 299))};
  Repeat repeat{.folds = {{&split, {}}}, .test_size = 300};
  ScoreAccumulator accumulator;
  for (const arma::span block : {arma::span(0, 99), arma::span(100, 299)}) {
    accumulator.add(arma::regspace<arma::uvec>(0, 29), {scores.cols(block), scores.cols(block)},
                    true_classes(block));
  }
  accumulator.finish(repeat.folds[0].record, false);

  DatasetInfo dataset;
  dataset.classes.resize(30);
  dataset.labels = to_index_list(true_classes);
  AccumulatorCache accumulators(repeat, dataset);
  const auto compute_measure = [&](const std::string& name) {
    const MeasureSet measures;
    return measures[measures.find_index(name)].evaluate(accumulators).value.value();
  };
  const arma::vec expected = compute_reference_measures(scores(arma::find(is_genuine)),
                                                        scores(arma::find(is_genuine == 0)));
  for (Index i = 0; i < expected.n_elem; ++i)
    CHECK(compute_measure(kVerificationMeasures[i]) == Approx(expected[i]));
  const double accuracy =
      static_cast<double>(arma::accu(arma::index_max(scores).t() == true_classes)) / 300;
  CHECK(accumulators.get<CumulativeMatch>().compute_rank_accuracy(1).value() == Approx(accuracy));
  CHECK(accumulators.get<CumulativeMatch>().compute_rank_accuracy(30).value() == 1);
}

}  // namespace
}  // namespace facelab::test
