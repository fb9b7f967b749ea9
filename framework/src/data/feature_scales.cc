#include "data/feature_scales.h"

#include "facelab/linalg.h"
#include "facelab/sample_storage.h"

namespace facelab {

bool has_one_scale(const arma::mat& values) {
  constexpr double kMaxVarianceRatio = 1e4;
  constexpr double kMaxSquaredOffset = 1e3;
  constexpr double kMaxSquaredDistanceRatio = 100;
  constexpr double kMinVariance = 1e-100;  // Far above where products underflow.
  const auto storage = make_dense_storage(alias_columns(values, 0, values.n_cols));
  const arma::vec mean = storage->compute_mean();
  arma::vec squared_distances(values.n_cols);
  const arma::vec scatter = storage->sum_blocks([&](Index first, const arma::mat& block) {
    arma::vec sum(block.n_rows);
    for (Index i = 0; i < block.n_cols; ++i) {
      const arma::vec squares = arma::square(block.unsafe_col(i) - mean);
      sum += squares;
      squared_distances[first + i] = arma::accu(squares);
    }
    return sum;
  });
  const arma::vec variances = scatter / static_cast<double>(values.n_cols);
  for (Index k = 0; k < variances.n_elem; ++k) {
    if (variances[k] == 0 && arma::range(values.row(k)) > 0) return false;
  }
  const arma::vec nonzero = arma::nonzeros(variances);
  return !nonzero.empty() && nonzero.min() > kMinVariance &&
         nonzero.max() < kMaxVarianceRatio * nonzero.min() &&
         arma::dot(mean, mean) < kMaxSquaredOffset * arma::accu(nonzero) &&
         squared_distances.max() < kMaxSquaredDistanceRatio * arma::median(squared_distances);
}

}  // namespace facelab
