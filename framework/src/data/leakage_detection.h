#pragma once

#include "facelab/matrix.h"

namespace facelab {

/// A feature that is not a measurement, and would leak the class.
struct LeakyFeature {
  Index feature;       ///< The row index in `values`.
  const char* reason;  ///< Completes a warning, as in `is a code for the class`.
};

/// Finds the features that are row indices. These leak the class, because tables are often sorted
/// by class. `values` is feature_count × sample_count, with the samples in file order.
std::vector<LeakyFeature> find_row_index_features(const arma::mat& values);

/// Features that are constant within each class, but not over the table.
struct ClassCodes {
  std::vector<LeakyFeature> significant;
  /// The indices of the others. They must be kept: removing them would select features by the test
  /// labels.
  std::vector<Index> plausible_by_chance;
};

/// Finds the class codes among `values` (feature_count × sample_count), given the class index of
/// each sample in `labels`. Significance is decided by a permutation test at level 0.05, with a
/// Bonferroni correction for the number of features that could be class codes.
ClassCodes find_class_codes(const arma::mat& values, const arma::uvec& labels);

}  // namespace facelab
