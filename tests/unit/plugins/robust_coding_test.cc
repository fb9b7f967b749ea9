#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Robust coding downweights the corrupted pixels and restores the image") {
  const arma::mat faces = 128 + 20 * Random(1).normal(900, 12);
  const TrainingSet training(faces, arma::regspace<arma::uvec>(0, 11) / 4, {30, 30, true, 255});
  const arma::vec clean = (faces.col(5) + faces.col(6)) / 2;
  const arma::uvec corrupted_indices = arma::uvec(Random(2).permutation(900)).head(360);
  arma::vec probe = clean;
  probe(corrupted_indices).fill(255);
  const Scorer scorer = std::get<Scorer>(fit_method("robust-coding", "", training).map);
  CHECK(format_predictions(compute_scores(scorer, training, probe)) == "1");
  const std::vector<Pictures> pictures = scorer.explain(probe);
  CHECK(max_abs(pictures.at(0).vectors(corrupted_indices)) < 0.01);
  CHECK(arma::accu(pictures.at(0).vectors > 0.9) == 540);
  CHECK(relative_error(pictures.at(1).vectors, clean) < 0.01);
}

}  // namespace
}  // namespace facelab::test
