#pragma once

#include <facelab/matrix.h>

namespace svm {

using namespace facelab;

/// Access to the kernel matrix K (n × n) of one binary problem, which need not be stored in full.
struct KernelMatrix {
  /// Returns K(indices, indices).
  std::function<arma::mat(const arma::uvec& indices)> get_submatrix;
  /// Returns K(:, indices) · weights, with n elements.
  std::function<arma::vec(const arma::uvec& indices, const arma::vec& weights)> multiply;
};

/// The decision function is f(x) = Σ weights[i] k(xᵢ, x) + bias.
struct Solution {
  arma::vec weights;
  double bias = 0;
};

/// The maximum number of indices that the solver passes to KernelMatrix::get_submatrix.
inline constexpr Index kMaxWorkingSetSize = 2048;

/// Solves the C-SVC dual for the n `targets` y, each ±1: maximizes yᵀw − wᵀKw / 2 subject to Σ wᵢ =
/// 0 and 0 ≤ yᵢ wᵢ ≤ `cost`. It stops when the maximal KKT violation is at most 10⁻⁵. Declines if
/// it reaches the iteration limit, or if rounding error would dominate the solution.
Solution solve_dual(const KernelMatrix& kernel, const arma::vec& targets, double cost);

}  // namespace svm
