#pragma once

#include <facelab/plugin.h>

namespace sparse {

using namespace facelab;

/// Returns the z that minimizes ½ zᵀ H z − bᵀ z + λ ‖z‖₁, starting from the given `z`. H is
/// `hessian` (n × n, positive definite), and `b` and `z` have n elements. Every step decreases the
/// objective, so the result is no worse than the initial `z` even if rounding error prevents
/// convergence.
arma::vec minimize_quadratic(const arma::mat& hessian, const arma::vec& b, double lambda,
                             arma::vec z);

}  // namespace sparse
