#include "pipeline/coordinates.h"
#include "app/conformance/plugin_outputs.h"
#include "data/samples/batch.h"
#include "pipeline/training_data.h"
#include "support/bundled_plugins.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Scores from the Gram matrix equal scores from the pixels") {
  // Class sizes are 1 to 7, and class 3 has a duplicate. The last probes are the training samples
  // and a convex combination of two of them.
  const arma::uvec labels = {0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 2, 1, 4, 4, 4};
  const double offset = GENERATE(0, 5, 80);
  arma::mat x = Random(1).normal(60, labels.n_elem) + Random(2).normal(60, 5).cols(labels);
  x.col(7) = x.col(6);
  const arma::mat probes =
      arma::join_rows(Random(3).normal(60, 40), x, 0.3 * x.col(3) + 0.7 * x.col(4));
  const auto make_images = [&](const arma::mat& values) {
    return Batch(std::make_shared<Samples>(Format{10, 6, true}, values + offset));
  };
  const ToyData toy{"", {make_images(x), labels}, make_images(probes), {}};
  REQUIRE(TrainingData(toy.train)
              .get_coordinates(CoordinateKind::kPrincipalSpan)
              ->training()
              .has_fast_gram());
  for (const auto& [name, parameters] : std::vector<std::pair<std::string, std::string>>{
           {"cva", ""},
           {"cva", "variance: 0.6"},
           {"eigenfaces", "drop: 2"},
           {"eigenfaces", "whiten: true, dimensions: 6"},
           {"fisherfaces", ""},
           {"lda", ""},
           {"dcv", ""}}) {
    INFO(name << " " << parameters << ", " << offset);
    const PluginSpec method = make_spec(Kind::kMethod, name, parameters);
    const arma::mat from_gram = fit_plugin(method, toy)(toy);
    const arma::mat from_pixels = compute_output_on_features(method, toy);
    CHECK(relative_error(arma::square(from_gram), arma::square(from_pixels)) < 1e-9);
  }
}

TEST_CASE("A ProbeBatch matches direct matrix products in every kind of coordinates") {
  const std::string storage = GENERATE("bytes", "doubles", "table");
  const CoordinateKind kind =
      GENERATE(CoordinateKind::kFeatures, CoordinateKind::kPrincipalSpan, CoordinateKind::kAnySpan);
  CAPTURE(storage, kind);
  const Batch all = storage == "bytes"
                        ? Batch(make_random_bytes(8, 6, 22))
                        : Batch(storage == "table" ? Format{.width = 48} : Format{8, 6, true},
                                Random(1).normal(48, 22) + 3);
  const Batch train = all.slice(3, 12);
  const Batch test = all.slice(15, 7);
  const arma::mat expected_gram = train.matrix().t() * test.matrix();
  const arma::mat expected_norms = arma::sum(arma::square(test.matrix()));

  const TrainingData data(LabeledSamples{train, arma::regspace<arma::uvec>(0, 11) / 4});
  const Coordinates& coordinates = *data.get_coordinates(kind);
  const TrainingSet& training = coordinates.training();
  const auto check_products = [&](const ProbeBatch& probes) {
    CHECK(probes.size() == 7);
    CHECK(relative_error(probes.compute_gram_block(2, 3), expected_gram.cols(2, 4)) < 1e-9);
    CHECK(relative_error(probes.compute_gram_block(0, 7), expected_gram) < 1e-9);
    CHECK(relative_error(probes.gram(), expected_gram) < 1e-9);
    CHECK(relative_error(probes.squared_norms(), expected_norms) < 1e-9);
    CHECK(relative_error(training.samples().t() * probes.matrix(), expected_gram) < 1e-9);
    CHECK(relative_error(arma::sum(arma::square(probes.matrix())), expected_norms) < 1e-9);
  };
  const ProjectedProbes projected(coordinates, test);
  check_products(projected);
  check_products(MatrixProbes(training, projected.matrix()));
  CHECK((projected.matrix().n_rows == 48) == (kind == CoordinateKind::kFeatures));
}

}  // namespace
}  // namespace facelab::test
