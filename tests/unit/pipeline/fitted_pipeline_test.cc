#include "pipeline/fitted_pipeline.h"
#include "pipeline/coordinates.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

/// Passes four probes and a given Scorer, attributed to `nearest-mean`, to FittedPipeline::score().
struct ScorerFixture {
  PluginSpec classifier = make_spec(Kind::kClassifier, "nearest-mean");
  TrainingSet gallery = make_formula_training_set();
  arma::mat probe_matrix = make_formula_points(4, 100);

  Scores apply_scorer(const Scorer& scorer, bool needs_verification = true) const {
    FittedPipeline pipeline;
    pipeline.candidate.classifier = {&classifier, classifier.settings};
    pipeline.classes = {0, 1, 2};
    pipeline.scorer = scorer;
    return pipeline.score(MatrixProbes(gallery, probe_matrix), needs_verification);
  }

  /// Returns the error message for a scorer that returns `scores`, or "" if they are accepted.
  std::string get_score_error(const Scores& scores) const {
    try {
      apply_scorer({.score = [&](const ProbeBatch&) { return scores; }});
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  }
};

TEST_CASE_METHOD(ScorerFixture, "A Mapping scorer and a ProbeBatch scorer give the same Scores") {
  const Scorer from_mapping{
      .score = [](const arma::mat& y) -> arma::mat {
        return arma::join_cols(2 * y.head_rows(3), arma::rowvec{1, 0, 1, 0});
      },
      .verify = [](const arma::mat& y) -> arma::mat { return -y.tail_rows(3); },
      .reports_convergence = true};
  const Scorer from_batch{.score = [](const ProbeBatch& probes) {
    return Scores{2 * probes.matrix().head_rows(3), -probes.matrix().tail_rows(3), {3, 1, 3}};
  }};
  for (const Scorer& scorer : {from_mapping, from_batch}) {
    const Scores scores = apply_scorer(scorer);
    CHECK(relative_error(scores.identification, 2 * probe_matrix.rows(0, 2)) == 0);
    CHECK(relative_error(scores.get_verification(), -probe_matrix.rows(1, 3)) == 0);
    CHECK(std::ranges::equal(scores.unconverged, std::array<Index, 2>{1, 3}));
  }
  CHECK(apply_scorer(from_mapping, false).verification.empty());
}

TEST_CASE_METHOD(ScorerFixture, "Invalid Scores fail with the name of the plugin") {
  const arma::mat valid(3, 4);
  CHECK(get_score_error({valid, valid, arma::uvec{3}}).empty());
  for (const auto& [scores, fragment] :
       std::vector<std::pair<Scores, std::string>>{{{arma::mat(2, 4)}, "2x4"},
                                                   {{arma::mat(3, 5)}, "3x5"},
                                                   {{valid, arma::mat(4, 4)}, "4x4"},
                                                   {{valid, valid, arma::uvec{4}}, "index 4"}}) {
    const std::string message = get_score_error(scores);
    CHECK_CONTAINS(message, "nearest-mean: ");
    CHECK_CONTAINS(message, fragment);
  }
}

}  // namespace
}  // namespace facelab::test
