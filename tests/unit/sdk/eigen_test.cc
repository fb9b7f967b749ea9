#include "facelab/linalg.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

/// Returns spectra that are graded, clustered, nearly degenerate, degenerate, rank-deficient and
/// indefinite.
std::vector<arma::vec> make_difficult_spectra(Index size, Random& random) {
  std::vector<arma::vec> spectra = {arma::logspace(0, -18, size), arma::linspace(1, -1, size)};
  for (const double relative_gap :
       {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 2e-8, 1e-9, 1e-12, 1e-15, 0.0}) {
    spectra.emplace_back(1 + relative_gap * arma::regspace(1, static_cast<double>(size)));
    for (const Index cluster_size : {2, 5, 12}) {
      arma::vec values = arma::exp(2 * random.normal(size, 1));
      for (Index i = 0; i < size; ++i) {
        if (i % cluster_size > 0) values[i] = values[i - 1] * (1 + relative_gap);
      }
      spectra.push_back(values);
    }
  }
  for (const Index zero_count : {Index{1}, Index{3}, size / 5, size - 2})
    spectra.emplace_back(arma::resize(arma::exp(random.normal(size - zero_count, 1)), size, 1));
  return spectra;
}

TEST_CASE("Eigenpairs match LAPACK's standard driver") {
  for (const Index size : {1, 2, 7, 33, 150, 301}) {
    const arma::mat factor = Random(size).normal(size, size / 2 + 1);
    const arma::mat matrix = factor * factor.t();
    const Eigen actual = eigen(matrix);
    CHECK(relative_error(actual.values, arma::reverse(arma::eig_sym(matrix))) < 1e-13);
    CHECK(relative_error(matrix * actual.vectors, actual.vectors * arma::diagmat(actual.values)) <
          1e-12);
    CHECK(relative_error(actual.vectors.t() * actual.vectors, arma::eye(size, size)) < 1e-12);
  }
  CHECK(relative_error(eigen(arma::eye(50, 50)).values, arma::ones(50)) == 0);
}

TEST_CASE("Eigenpairs are accurate for difficult spectra, at any scale and for any count") {
  const Index size = GENERATE(13, 70, 150);
  Random random(size);
  for (const arma::vec& spectrum : make_difficult_spectra(size, random)) {
    const double scale = std::pow(10, random.uniform(-100, 100));
    const arma::mat axes = orthonormalize(random.normal(size, size));
    const arma::mat matrix = arma::symmatl(axes * arma::diagmat(scale * spectrum) * axes.t());
    const Tridiagonal reduced(matrix);
    const Eigen actual = reduced.all();
    INFO(spectrum.head(4).t());
    CHECK(relative_error(actual.values, scale * arma::sort(spectrum, "descend")) < 1e-13);
    for (const arma::mat& vectors : {actual.vectors, reduced.leading_vectors(size / 3)}) {
      const Index count = vectors.n_cols;
      CHECK(relative_error(matrix * vectors, vectors * arma::diagmat(actual.values.head(count))) <
            1e-12);
      CHECK(relative_error(vectors.t() * vectors, arma::eye(count, count)) < 2e-12);
    }
  }
}

TEST_CASE("The second-difference matrix has its analytic eigenpairs") {
  // The eigenvalues are 2 − 2 cos θ and the eigenvectors sin iθ, for θ = kπ / (n + 1).
  constexpr Index kOrder = 200;
  arma::mat matrix = 2 * arma::eye(kOrder, kOrder);
  matrix.diag(1).fill(-1);
  matrix.diag(-1).fill(-1);
  const arma::vec angles = arma::regspace(kOrder, 1) * arma::datum::pi / (kOrder + 1);
  const Eigen all = eigen(matrix);
  CHECK(relative_error(all.values, 2 - 2 * arma::cos(angles)) < 1e-14);
  const arma::mat sines = arma::normalise(arma::sin(arma::regspace(1, kOrder) * angles.t()));
  CHECK(relative_error(arma::abs(all.vectors.t() * sines), arma::eye(kOrder, kOrder)) < 1e-11);
  for (const Index count : {30, 70})  // One for each LAPACK routine.
    CHECK(relative_error(Tridiagonal(matrix).leading_vectors(count), all.vectors.head_cols(count)) <
          1e-10);
}

}  // namespace
}  // namespace facelab::test
