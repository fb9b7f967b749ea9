// For fixed signs of z, the objective is quadratic. This active-set method moves from one sign
// pattern to the next, like Lawson and Hanson's algorithm for nonnegative least squares.

#include "active_set.h"

namespace sparse {
namespace {

/// The active coordinates, and the Cholesky factorization Rᵀ R of their submatrix of H.
class ActiveSet {
 public:
  explicit ActiveSet(const arma::mat& hessian) : hessian_(hessian), factor_(arma::size(hessian)) {}

  const std::vector<Index>& indices() const { return indices_; }

  void add(Index coordinate) {
    const Index size = indices_.size();
    arma::vec column = hessian_.unsafe_col(coordinate)(arma::uvec(indices_));
    solve_lower(column);
    std::ranges::copy(column, factor_.colptr(size));
    const double diagonal = hessian_(coordinate, coordinate);
    factor_(size, size) =
        std::sqrt(std::max(diagonal - arma::dot(column, column), 1e-14 * diagonal));
    indices_.push_back(coordinate);
  }

  /// Removes `indices()[position]`. The following columns of R shift left, and Givens rotations
  /// restore its triangular form.
  void remove(Index position) {
    indices_.erase(indices_.begin() + static_cast<long>(position));
    const Index size = indices_.size();
    for (Index j = position; j < size; ++j)
      std::copy_n(factor_.colptr(j + 1), j + 2, factor_.colptr(j));
    for (Index i = position; i < size; ++i) {
      const double norm = std::hypot(factor_.at(i, i), factor_.at(i + 1, i));
      const double c = factor_.at(i, i) / norm;
      const double s = factor_.at(i + 1, i) / norm;
      for (Index j = i; j < size; ++j) {
        const double upper = factor_.at(i, j);
        factor_.at(i, j) = c * upper + s * factor_.at(i + 1, j);
        factor_.at(i + 1, j) = c * factor_.at(i + 1, j) - s * upper;
      }
    }
  }

  /// Returns the solution x of Rᵀ R x = `values`.
  arma::vec solve(arma::vec values) const {
    solve_lower(values);
    for (Index j = values.n_elem; j-- > 0;) {
      values[j] /= factor_.at(j, j);
      values.head(j) -= values[j] * factor_.col(j).head(j);
    }
    return values;
  }

 private:
  void solve_lower(arma::vec& values) const {
    for (Index j = 0; j < values.n_elem; ++j)
      values[j] =
          (values[j] - arma::dot(factor_.col(j).head(j), values.head(j))) / factor_.at(j, j);
  }

  const arma::mat& hessian_;
  arma::mat factor_;
  std::vector<Index> indices_;
};

}  // namespace

arma::vec minimize_quadratic(const arma::mat& hessian, const arma::vec& b, double lambda,
                             arma::vec z) {
  ActiveSet active(hessian);
  arma::vec signs = arma::sign(z);
  for (const Index i : arma::uvec(arma::find(z))) active.add(i);
  for (Index step = 0; step < 10 * z.n_elem; ++step) {
    const arma::uvec indices(active.indices());
    const arma::vec current = z(indices);
    const arma::vec target = active.solve(b(indices) - lambda * signs(indices));
    // Move toward the target, and stop where the first coordinate would change sign.
    double step_size = 1;
    std::optional<Index> leaving;
    for (Index i = 0; i < indices.n_elem; ++i) {
      if (target[i] * signs[indices[i]] >= 0 || current[i] / (current[i] - target[i]) >= step_size)
        continue;
      step_size = current[i] / (current[i] - target[i]);
      leaving = i;
    }
    z(indices) = current + step_size * (target - current);
    if (leaving) {
      z[indices[*leaving]] = 0;
      active.remove(*leaving);
      continue;
    }
    arma::vec negative_gradient = b - hessian * z;
    negative_gradient(indices).zeros();
    const Index entering = arma::abs(negative_gradient).index_max();
    if (std::abs(negative_gradient[entering]) <= lambda * (1 + 1e-10)) break;
    signs[entering] = negative_gradient[entering] > 0 ? 1 : -1;
    active.add(entering);
  }
  return z;
}

}  // namespace sparse
