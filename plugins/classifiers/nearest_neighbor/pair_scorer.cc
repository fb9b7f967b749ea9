// The metrics of search.h, between the two samples of a pair.

#include "search.h"

namespace neighbors {
namespace {

using PairDistance = std::function<double(const arma::vec&, const arma::vec&)>;

/// 1 − cos. As in the search, a zero vector is orthogonal to all vectors but itself.
double compute_cosine_distance(const arma::vec& x, const arma::vec& y) {
  const double x_norm = arma::norm(x);
  const double y_norm = arma::norm(y);
  if (x_norm == 0 || y_norm == 0) return x_norm == y_norm ? 0 : 1;
  return arma::accu(arma::square(x / x_norm - y / y_norm)) / 2;
}

double compute_chi_square_distance(const arma::vec& x, const arma::vec& y) {
  check_chi_square_signs(x);
  check_chi_square_signs(y);
  const arma::uvec nonzero = arma::find(x + y);
  return 2 * arma::accu(arma::square(x(nonzero) - y(nonzero)) / (x(nonzero) + y(nonzero)));
}

PairDistance select_distance(const TrainingSet* training, const std::string& metric) {
  using Vector = const arma::vec&;
  if (metric == "cosine") return compute_cosine_distance;
  if (metric == "chi-square") return compute_chi_square_distance;
  if (metric == "manhattan") return [](Vector x, Vector y) { return arma::norm(x - y, 1); };
  if (metric == "euclidean") return [](Vector x, Vector y) { return arma::norm(x - y); };
  if (metric == "yang") {
    check_yang_format(training->format());
    return [format = training->format()](Vector x, Vector y) {
      const arma::mat squares = arma::reshape(arma::square(x - y), format.width, format.height);
      return arma::accu(arma::sqrt(arma::sum(squares, 1)));
    };
  }
  return [weights = compute_mahalanobis_weights(*training)](Vector x, Vector y) {
    return compute_cosine_distance(x % weights, y % weights);
  };
}

}  // namespace

PairScorer make_pair_scorer(const TrainingSet* training, const std::string& metric) {
  return [distance = select_distance(training, metric)](const arma::mat& references,
                                                        const arma::mat& probes) {
    arma::rowvec scores(probes.n_cols);
    // The columns are copied, since BLAS's order of summation may depend on their alignment.
    for (Index j = 0; j < scores.n_elem; ++j)
      scores[j] = 0 - distance(references.col(j), probes.col(j));
    return scores;
  };
}

}  // namespace neighbors
