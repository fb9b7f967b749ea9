#include "facelab/random.h"
#include "facelab/training_set.h"
#include "sdk/numerics/lanczos.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

arma::mat make_symmetric(const arma::vec& eigenvalues) {
  const arma::mat vectors =
      orthonormalize(Random(1).normal(eigenvalues.n_elem, eigenvalues.n_elem));
  return arma::symmatu((vectors.each_row() % eigenvalues.t()) * vectors.t());
}

TEST_CASE("Lanczos finds the dense solver's leading eigenpairs, for any decay and rank") {
  const arma::vec index = arma::regspace(1, 301);
  arma::vec clustered = 1 / index;
  clustered.subvec(3, 14) = arma::linspace(0.25, 0.2499, 12);
  for (const arma::vec& eigenvalues : {arma::vec(1 / index), arma::vec(1e-200 * (2 - index / 301)),
                                       arma::vec(1e40 * arma::exp(-index / 2)),
                                       arma::vec(arma::clamp(30 - index, 0, 30)), clustered}) {
    const arma::mat symmetric = make_symmetric(eigenvalues);
    const Eigen pairs = find_leading_eigenpairs(symmetric, 17).value();
    CHECK(relative_error(pairs.values, eigenvalues.head(17)) < 1e-13);
    CHECK(relative_error(pairs.vectors, eigen(symmetric).leading(17).vectors) < 1e-9);
  }
}

TEST_CASE("Lanczos leaves tied and vanishing eigenvalues to the dense solver") {
  arma::vec eigenvalues = 1 / arma::regspace(1, 301);
  const Index multiplicity = GENERATE(2, 40);
  eigenvalues.subvec(15, 14 + multiplicity).fill(eigenvalues[15]);
  CHECK(!find_leading_eigenpairs(make_symmetric(eigenvalues), 17));
  eigenvalues.tail(295).zeros();
  CHECK(!find_leading_eigenpairs(make_symmetric(eigenvalues), 17));
  CHECK(!find_leading_eigenpairs(arma::zeros(301, 301), 17));
}

TEST_CASE("Leading components are those of the SVD, on each route and far from the origin") {
  // From the Gram matrix, from the scatter matrix, and from the samples.
  const auto [feature_count, sample_count] =
      GENERATE(table<Index, Index>({{700, 520}, {520, 700}, {1100, 1200}, {2300, 2200}}));
  const double offset = GENERATE(0.0, 1e4);
  constexpr Index kRank = 60;
  Random random(2);
  const arma::mat axes = orthonormalize(random.normal(feature_count, kRank));
  const arma::mat scores =
      orthonormalize(arma::join_rows(arma::ones(sample_count), random.normal(sample_count, kRank)))
          .eval()
          .tail_cols(kRank);
  const arma::vec scatter = 1e4 / arma::regspace(1, kRank);
  const TrainingSet training((axes.each_row() % arma::sqrt(scatter).t()) * scores.t() + offset,
                             arma::uvec(sample_count), {.width = feature_count});
  const LeadingComponents* leading = training.find_leading_components(10);
  REQUIRE(leading != nullptr);
  const Index count = leading->scatter.n_elem;
  CHECK(count == 17);
  CHECK(relative_error(leading->scatter, scatter.head(count)) < 1e-10);
  CHECK(leading->remainder == Approx(arma::accu(scatter.tail(kRank - count))).epsilon(1e-9));
  arma::mat signed_vectors = (sample_count > feature_count ? axes : scores).head_cols(count);
  const arma::mat expected = axes.head_cols(count).eval().each_row() % fix_signs(signed_vectors);
  CHECK(relative_error(leading->axes, expected) < 1e-8);
  CHECK(training.find_leading_components(kRank) == nullptr);
}

}  // namespace
}  // namespace facelab::test
