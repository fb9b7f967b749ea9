#pragma once

// Tests of the null hypothesis d = m, where d is the rank of the candidate matrix M. The notation
// is that of facelab/inverse_regression.h.

#include "facelab/inverse_regression.h"

namespace facelab {

struct DimensionTestResult {
  Hypothesis hypothesis;
  double min_p_value = 0;  ///< The smallest p-value that any data of this size could give.
};

/// Returns the eigenpairs of M: all k of them, or only the nonzero ones if `method` has a factor.
Eigen decompose_candidate_matrix(const InverseRegression& method, const Slices& slices);

/// Runs the asymptotic test of `method`, which must have one. `eigenpairs` are those of M.
DimensionTestResult run_chi_square_test(const InverseRegression& method, const Slices& slices,
                                        const Eigen& eigenpairs, Index m);

/// Runs a permutation test. Each permutation fixes the coordinates along the `m` leading
/// `eigenpairs` of M, and permutes the other coordinates among the samples. The p-value is
/// (1 + b) / (1 + `permutation_count`), where b permuted statistics are at least the observed one.
DimensionTestResult run_permutation_test(const InverseRegression& method, const Slices& slices,
                                         const arma::vec& class_sizes, const Eigen& eigenpairs,
                                         Index m, Index permutation_count, const Random& random);

}  // namespace facelab
