// A few leading eigenpairs of a large symmetric matrix, by the thick-restart block Lanczos method
// (Wu and Simon 2000; Zhou and Saad 2008). ARPACK multiplies one vector at a time, which is bound
// by memory bandwidth, and a single vector cannot reveal a repeated eigenvalue.

#pragma once

#include <optional>

#include "facelab/linalg.h"

namespace facelab {

/// Returns the `count` leading eigenpairs of a positive semidefinite matrix A of this `order`,
/// where multiply(X) = A X. Each residual is at the level of rounding error, as from eigen(), whose
/// signs the vectors have. The result depends on the arguments alone.
///
/// Returns nullopt where eigen() must decide: if two of the eigenvalues are tied, if the last is
/// too small relative to the first to keep its precision, or if the iteration does not converge.
std::optional<Eigen> find_leading_eigenpairs(Index order, Index count, const Mapping& multiply);

/// The same for an explicit matrix.
std::optional<Eigen> find_leading_eigenpairs(const arma::mat& symmetric, Index count);

}  // namespace facelab
