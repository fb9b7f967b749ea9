// For a fixed x, the optimal e is the residual r = y − A x soft-thresholded at λ. Substituting it
// gives the Huber loss of r. That loss is piecewise quadratic, so Newton's method converges in few
// iterations. Each iteration is restricted to a working set of atoms.

#include "lasso.h"

#include "active_set.h"

namespace sparse {
namespace {

constexpr double kGapTolerance = 1e-7;

/// Returns the indices of the nonzero elements of `code`, followed by those of the other atoms
/// whose `correlations` with the residual violate the optimality condition most.
arma::uvec select_working_set(const arma::vec& code, const arma::vec& correlations, double lambda) {
  const arma::uvec support = arma::find(code);
  arma::uvec violators = arma::find(code == 0 && arma::abs(correlations) > lambda);
  violators =
      violators(arma::stable_sort_index(arma::abs(correlations(violators)), "descend").eval())
          .eval();
  violators.resize(std::min(violators.n_elem, std::max<Index>(32, support.n_elem / 2)));
  return arma::join_cols(support, violators);
}

/// Returns Aᵀ W A for the atoms at `atom_indices`. The diagonal W is 1 where |residual| ≤
/// `huber_threshold`. Elsewhere it is `damping` times the weight of the quadratic majorizer of the
/// Huber loss.
arma::mat compute_hessian(const arma::mat& dictionary, const arma::uvec& atom_indices,
                          const arma::vec& residuals, double huber_threshold, double damping) {
  const arma::uvec rows = damping > 0
                              ? arma::regspace<arma::uvec>(0, dictionary.n_rows - 1)
                              : arma::uvec(arma::find(arma::abs(residuals) <= huber_threshold));
  arma::vec sqrt_weights = arma::abs(residuals(rows));
  sqrt_weights.transform([&](double magnitude) {
    return magnitude <= huber_threshold ? 1 : std::sqrt(damping * huber_threshold / magnitude);
  });
  arma::mat weighted(rows.n_elem, atom_indices.n_elem, arma::fill::none);
  for (Index j = 0; j < atom_indices.n_elem; ++j) {
    const double* atom = dictionary.colptr(atom_indices[j]);
    for (Index i = 0; i < rows.n_elem; ++i) weighted.at(i, j) = sqrt_weights[i] * atom[rows[i]];
  }
  arma::mat hessian = weighted.t() * weighted;
  hessian.diag() += 1e-11;  // Atoms may be duplicates, or outnumber the pixels.
  return hessian;
}

/// Returns the step size in [0, 1] that minimizes the objective along `step`, by bisection on the
/// directional derivative. `fitted_change` is A times `step`.
double search_step_size(const arma::vec& residuals, const arma::vec& fitted_change,
                        const arma::vec& code, const arma::vec& step, double lambda,
                        double huber_threshold) {
  const auto compute_slope = [&](double step_size) {
    return lambda * arma::dot(arma::sign(code + step_size * step), step) -
           arma::dot(arma::clamp(residuals - step_size * fitted_change, -huber_threshold,
                                 huber_threshold),
                     fitted_change);
  };
  double low = 0;
  double high = 1;
  if (compute_slope(1 - 1e-3) <= 0) return 1;
  for (int iteration = 0; iteration < 40 && high - low > 0.05 * high; ++iteration) {
    const double middle = (low + high) / 2;
    (compute_slope(middle) > 0 ? high : low) = middle;
  }
  return low;
}

}  // namespace

Solution solve_lasso(const arma::mat& dictionary, const arma::vec& y, double lambda,
                     bool has_errors, Index max_iterations) {
  const double huber_threshold = has_errors ? lambda : arma::datum::inf;
  Solution solution{arma::vec(dictionary.n_cols), {}};
  arma::vec& code = solution.code;
  arma::vec residuals = y;
  double damping = 1;
  for (Index iteration = 0;; ++iteration) {
    const arma::vec clipped = arma::clamp(residuals, -huber_threshold, huber_threshold);
    solution.errors = residuals - clipped;
    const arma::vec correlations = dictionary.t() * clipped;
    const double objective = arma::dot(clipped, clipped) / 2 +
                             lambda * (arma::norm(code, 1) + arma::norm(solution.errors, 1));
    // The clipped residual is dual feasible once it is scaled so that no correlation exceeds λ.
    const double dual_scale = lambda / std::max(lambda, arma::abs(correlations).max());
    const double dual_objective = dual_scale * arma::dot(clipped, y) -
                                  dual_scale * dual_scale * arma::dot(clipped, clipped) / 2;
    solution.has_converged = objective - dual_objective <= kGapTolerance * objective;
    if (solution.has_converged || iteration == max_iterations) return solution;

    const arma::uvec atom_indices = select_working_set(code, correlations, lambda);
    const arma::mat hessian =
        compute_hessian(dictionary, atom_indices, residuals, huber_threshold, damping);
    const arma::vec current = code(atom_indices);
    const arma::vec step =
        minimize_quadratic(hessian, correlations(atom_indices) + hessian * current, lambda,
                           current) -
        current;
    arma::vec fitted_change(y.n_elem);
    for (const Index j : arma::uvec(arma::find(step)))
      fitted_change += step[j] * dictionary.unsafe_col(atom_indices[j]);
    const double step_size = has_errors ? search_step_size(residuals, fitted_change, current, step,
                                                           lambda, huber_threshold)
                                        : 1;
    code(atom_indices) = current + step_size * step;
    residuals -= step_size * fitted_change;
    damping = step_size < 0.3  ? std::clamp(10 * damping, 0.01, 1.0)
              : damping > 0.05 ? damping / 4
                               : 0;
  }
}

}  // namespace sparse
