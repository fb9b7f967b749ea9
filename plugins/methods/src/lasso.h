#pragma once

#include <facelab/plugin.h>

namespace sparse {

using namespace facelab;

struct Solution {
  arma::vec code;    ///< x, with one coefficient per atom.
  arma::vec errors;  ///< e, with one element per feature.
  bool has_converged = false;
};

/// Minimizes ½ ‖y − A x − e‖² + λ (‖x‖₁ + ‖e‖₁), where A is `dictionary` (feature_count ×
/// atom_count). If `has_errors` is false, e is fixed at 0. It stops when the duality gap is at most
/// 10⁻⁷ times the objective, or after `max_iterations` Newton iterations.
Solution solve_lasso(const arma::mat& dictionary, const arma::vec& y, double lambda,
                     bool has_errors, Index max_iterations);

}  // namespace sparse
