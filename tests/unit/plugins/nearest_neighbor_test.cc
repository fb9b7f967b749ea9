#include "data/samples/batch.h"
#include "pipeline/coordinates.h"
#include "pipeline/training_data.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The Mahalanobis cosine and chi-square metrics match their formulas") {
  const TrainingSet gallery(arma::mat{{1, 3}, {10, 50}}, {0, 1}, {.width = 2});
  const auto compute_metric_scores = [&](const char* metric) {
    const PluginSpec classifier =
        make_spec(Kind::kClassifier, "nearest-neighbor", fmt::format("metric: {}", metric));
    Random random(1);
    return compute_scores(classifier.role<Classifier>().fit(gallery, classifier.settings, random),
                          gallery, arma::vec{2, 0});
  };
  CHECK(relative_error(compute_metric_scores("chi-square"),
                       -2 * arma::vec{1 / 3.0 + 10, 0.2 + 50}) < 1e-12);
  CHECK(relative_error(compute_metric_scores("mahalanobis-cosine"),
                       arma::vec{1 / std::hypot(1, 0.5) - 1, 3 / std::hypot(3, 2.5) - 1}) < 1e-12);
}

TEST_CASE("Every nearest-neighbor search algorithm matches brute-force distances and votes") {
  // The sizes cover trees of one to three levels, the prefilter and the full matrix product.
  // Integer values produce ties and duplicates.
  const auto [count, feature_count] = GENERATE(
      table<Index, Index>({{999, 1}, {13'000, 3}, {999, 2}, {999, 9}, {1500, 4}, {300, 9}}));
  const bool is_integer = GENERATE(false, true);
  const bool is_manhattan = GENERATE(false, true);
  const Index k = GENERATE(1, 4, 70);
  CAPTURE(count, feature_count, is_integer, is_manhattan, k);
  const auto make_samples = [&, rows = feature_count](int seed, Index columns, double scale) {
    const arma::mat values = scale * Random(seed).normal(rows, columns);
    return is_integer ? arma::mat(arma::round(values)) : values;
  };
  arma::uvec labels = Random(3).permutation(count);
  labels.transform([](Index i) { return i < 5 ? 2 : i % 3 % 2; });  // Class 2 has 5 samples.
  const TrainingSet gallery(make_samples(1, count, 1), labels, {.width = feature_count});
  const arma::mat probes = make_samples(2, 110, 2);

  arma::mat expected_similarities(3, probes.n_cols);
  arma::mat expected_votes(3, probes.n_cols);
  arma::uvec expected_labels(probes.n_cols);
  for (Index j = 0; j < probes.n_cols; ++j) {
    const arma::mat differences = arma::abs(gallery.samples().each_col() - probes.col(j));
    const arma::vec distances =
        (is_manhattan ? arma::sum(differences, 0).eval()
                      : arma::sqrt(arma::sum(arma::square(differences), 0)).eval())
            .t();
    for (Index c = 0; c < 3; ++c)
      expected_similarities(c, j) = -distances(gallery.members(c)).min();
    const arma::uvec voters = labels(arma::uvec(arma::stable_sort_index(distances)).head(k));
    for (const Index voter : voters) ++expected_votes(voter, j);
    expected_labels[j] = voters[0];
  }

  const PluginSpec classifier =
      make_spec(Kind::kClassifier, "nearest-neighbor",
                fmt::format("k: {}, metric: {}", k, is_manhattan ? "manhattan" : "euclidean"));
  Random random(1);
  const Scorer scorer = classifier.role<Classifier>().fit(gallery, classifier.settings, random);
  const Scores scores = scorer.score(MatrixProbes(gallery, probes));
  const arma::mat& similarities = scores.get_verification();
  CHECK(relative_error(similarities, expected_similarities) < 1e-9);
  CHECK(arma::all(arma::index_max(similarities, 0).t() == expected_labels));
  if (k == 1) return;
  CHECK(relative_error(arma::floor(scores.identification), expected_votes) == 0);
}

TEST_CASE("The Gram matrix search matches brute force across several probe blocks") {
  // For a gallery of this size, a block has at most 1,248 probes.
  constexpr Index kCount = 2500;
  const Batch all(make_random_bytes(3, 2, 2 * kCount));
  const Batch gallery = all.slice(0, kCount);
  const Batch probes = all.slice(kCount, kCount);
  const arma::uvec labels = arma::repmat(arma::regspace<arma::uvec>(0, 4), kCount / 5, 1);

  const arma::mat x = gallery.matrix();
  const arma::mat y = probes.matrix();
  arma::mat min_squared_distances(5, kCount, arma::fill::value(arma::datum::inf));
  for (Index j = 0; j < kCount; ++j) {
    for (Index i = 0; i < kCount; ++i) {
      double sum = 0;
      for (Index k = 0; k < x.n_rows; ++k)
        sum += (x.at(k, i) - y.at(k, j)) * (x.at(k, i) - y.at(k, j));
      double& minimum = min_squared_distances.at(labels[i], j);
      minimum = std::min(minimum, sum);
    }
  }

  const TrainingData data(LabeledSamples{gallery, labels});
  const Coordinates& coordinates = *data.get_coordinates(CoordinateKind::kFeatures);
  REQUIRE(coordinates.training().has_fast_gram());
  const PluginSpec classifier = make_spec(Kind::kClassifier, "nearest-neighbor");
  Random random(1);
  const Scorer scorer =
      classifier.role<Classifier>().fit(coordinates.training(), classifier.settings, random);
  const Scores scores = scorer.score(ProjectedProbes(coordinates, probes));
  CHECK(relative_error(scores.identification, -arma::sqrt(min_squared_distances)) < 1e-9);
}

}  // namespace
}  // namespace facelab::test
