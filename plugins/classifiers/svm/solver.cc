// Sequential minimal optimization (SMO) with the second-order pair selection of Fan, Chen and Lin
// (2005), applied to one working set at a time. The residuals of all samples are then updated by
// one matrix product, which is many times faster than computing a kernel column in each step.

#include "solver.h"

#include <facelab/error.h>

#include <bit>
#include <numeric>
#include <span>

namespace svm {
namespace {

constexpr double kTolerance = 1e-5;
// A working set consists of the free variables, which are all coupled, and some KKT violators. If
// there are too many free variables, it retains only kRetainedFreeCount of them.
constexpr Index kViolatorCount = 512;
constexpr Index kReducedViolatorCount = 64;
constexpr Index kRetainedFreeCount = 512;
constexpr const char* kRemedy = "scale the features with z-score, or lower the cost";
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Dual variables w, their box constraints, and the residuals y − K w. At the optimum (the KKT
/// conditions) there is a bias b such that residual ≤ b wherever w can increase, and residual ≥ b
/// wherever w can decrease.
struct DualVariables {
  arma::vec weights;
  arma::vec lower_bounds;
  arma::vec upper_bounds;
  arma::vec residuals;

  Index size() const { return weights.n_elem; }
  bool can_increase(Index i) const { return weights[i] < upper_bounds[i]; }
  bool can_decrease(Index i) const { return weights[i] > lower_bounds[i]; }
  bool is_free(Index i) const { return can_increase(i) && can_decrease(i); }

  DualVariables select_subset(const arma::uvec& indices) const {
    return {weights(indices), lower_bounds(indices), upper_bounds(indices), residuals(indices)};
  }
};

/// The bounds on the bias that the KKT conditions imply. gap() is the maximal violation.
struct BiasBounds {
  double lower = -kInfinity;
  double upper = kInfinity;
  Index free_count = 0;
  double free_sum = 0;

  explicit BiasBounds(const DualVariables& variables) {
    for (Index i = 0; i < variables.size(); ++i) {
      if (variables.can_increase(i)) lower = std::max(lower, variables.residuals[i]);
      if (variables.can_decrease(i)) upper = std::min(upper, variables.residuals[i]);
      if (!variables.is_free(i)) continue;
      ++free_count;
      free_sum += variables.residuals[i];
    }
  }

  double gap() const { return lower - upper; }
  double bias() const {
    return free_count > 0 ? free_sum / static_cast<double>(free_count)
                          : std::midpoint(lower, upper);
  }
};

/// Returns an integer that sorts like `value`, with `index` in its low bits. The maximum of such
/// keys vectorizes, and gives the argmax. Values that agree to 12 digits compare by index.
std::int64_t pack_sort_key(double value, Index index) {
  static_assert(std::has_single_bit(kMaxWorkingSetSize));
  const auto bits = std::bit_cast<std::int64_t>(value);
  const std::int64_t ordered = bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
  return (ordered & -std::int64_t{kMaxWorkingSetSize}) | static_cast<std::int64_t>(index);
}

Index unpack_index(std::int64_t sort_key) {
  return static_cast<Index>(sort_key) % kMaxWorkingSetSize;
}

/// SMO on a working set with a precomputed kernel matrix. Each step increases one weight, at
/// `up_index`, and decreases another, at `down_index`, by the same amount.
class SmoSolver {
 public:
  SmoSolver(DualVariables variables, arma::mat kernel)
      : variables_(std::move(variables)),
        kernel_(std::move(kernel)),
        diagonal_(kernel_.diag()),
        min_curvature_(std::max(1e-20 * diagonal_.max(), 1e-290)),
        up_penalties_(variables_.size()),
        down_penalties_(variables_.size()) {
    for (Index i = 0; i < variables_.size(); ++i) update_penalties(i);
  }

  const arma::vec& weights() const { return variables_.weights; }
  double compute_max_term() const { return arma::max(arma::abs(variables_.weights) % diagonal_); }

  /// Iterates until the gap is at most `tolerance`, for up to `max_steps`. Returns the step count.
  Index run(double tolerance, Index max_steps) {
    Index up_index = update_residuals(0, 0, 0);  // A zero update, which selects the first index.
    for (Index step_count = 0; step_count < max_steps; ++step_count) {
      const auto [down_index, gap] = select_down_index(up_index);
      if (gap <= tolerance || !variables_.can_increase(up_index)) return step_count;
      up_index = optimize_pair(up_index, down_index);
    }
    return max_steps;
  }

 private:
  void update_penalties(Index i) {
    up_penalties_[i] = variables_.can_increase(i) ? 0 : kInfinity;
    down_penalties_[i] = variables_.can_decrease(i) ? 0 : kInfinity;
  }

  /// Returns K_ii + K_jj − 2 K_ij, the squared distance in feature space. The lower limit prevents
  /// division by zero for duplicate samples.
  double compute_curvature(double k_ii, double k_jj, double k_ij) const {
    const double value = k_ii + k_jj - 2 * k_ij;
    return value > min_curvature_ ? value : min_curvature_;
  }

  /// Returns the index whose pairing with `up_index` improves the objective most, and the gap.
  FACELAB_VECTORIZED std::pair<Index, double> select_down_index(Index up_index) const {
    const double* kernel_column = kernel_.colptr(up_index);
    const double* diagonal = diagonal_.memptr();
    const double* residuals = variables_.residuals.memptr();
    const double* penalties = down_penalties_.memptr();
    std::int64_t best_key = 0;
    std::int64_t gap = 0;  // Nonnegative doubles sort like their bit patterns.
    for (Index i = 0, size = variables_.size(); i < size; ++i) {
      const double difference = residuals[up_index] - residuals[i] - penalties[i];
      const double slope = difference > 0 ? difference : 0;
      gap = std::max(gap, std::bit_cast<std::int64_t>(slope));
      best_key = std::max(
          best_key,
          pack_sort_key(
              slope * slope / compute_curvature(diagonal[up_index], diagonal[i], kernel_column[i]),
              i));
    }
    return {unpack_index(best_key), std::bit_cast<double>(gap)};
  }

  /// Takes the optimal step for this pair, clipped to the bounds. Returns the next `up_index`.
  Index optimize_pair(Index up_index, Index down_index) {
    arma::vec& weights = variables_.weights;
    const double unclipped_step =
        (variables_.residuals[up_index] - variables_.residuals[down_index]) /
        compute_curvature(diagonal_[up_index], diagonal_[down_index],
                          kernel_.at(down_index, up_index));
    const double max_increase = variables_.upper_bounds[up_index] - weights[up_index];
    const double max_decrease = weights[down_index] - variables_.lower_bounds[down_index];
    const double amount = std::min({unclipped_step, max_increase, max_decrease});
    // A weight that reaches its bound must equal it exactly.
    weights[up_index] =
        amount == max_increase ? variables_.upper_bounds[up_index] : weights[up_index] + amount;
    weights[down_index] =
        amount == max_decrease ? variables_.lower_bounds[down_index] : weights[down_index] - amount;
    update_penalties(up_index);
    update_penalties(down_index);
    return update_residuals(up_index, down_index, amount);
  }

  /// Updates the residuals for a step of size `amount`. Returns the index of the largest residual
  /// among the weights that can increase.
  FACELAB_VECTORIZED Index update_residuals(Index up_index, Index down_index, double amount) {
    const double* up_column = kernel_.colptr(up_index);
    const double* down_column = kernel_.colptr(down_index);
    const double* penalties = up_penalties_.memptr();
    double* __restrict residuals = variables_.residuals.memptr();
    std::int64_t best_key = std::numeric_limits<std::int64_t>::min();
    for (Index i = 0, size = variables_.size(); i < size; ++i) {
      residuals[i] -= amount * (up_column[i] - down_column[i]);
      best_key = std::max(best_key, pack_sort_key(residuals[i] - penalties[i], i));
    }
    return unpack_index(best_key);
  }

  DualVariables variables_;
  arma::mat kernel_;
  arma::vec diagonal_;
  double min_curvature_;
  // Infinity where a weight cannot move in that direction, and 0 elsewhere.
  arma::vec up_penalties_;
  arma::vec down_penalties_;
};

/// Sets `mask` at the `count` indices with the largest `keys`, among those that are not yet set and
/// satisfy `is_eligible`. Ties go to the lower index.
void select_largest(const arma::vec& keys, Index count, auto is_eligible, arma::uvec& mask) {
  std::vector<std::pair<double, Index>> ranking;
  for (Index i = 0; i < keys.n_elem; ++i) {
    if (mask[i] == 0 && is_eligible(i)) ranking.emplace_back(-keys[i], i);
  }
  const auto end =
      std::ranges::next(ranking.begin(), static_cast<std::ptrdiff_t>(count), ranking.end());
  std::ranges::nth_element(ranking, end);
  for (const auto& [key, i] : std::span(ranking.begin(), end)) mask[i] = 1;
}

/// Returns the mask of the next working set: the free variables, or the most recently added ones if
/// there are too many, and the `violator_count` largest KKT violators, half in each direction. Sets
/// `entry_iterations` of those violators to the current iteration.
arma::uvec select_working_set(const DualVariables& variables, Index free_count,
                              Index violator_count, arma::vec& entry_iterations) {
  if (variables.size() <= violator_count) return arma::ones<arma::uvec>(variables.size());
  arma::uvec retained(variables.size());
  select_largest(
      entry_iterations,
      free_count + violator_count <= kMaxWorkingSetSize ? free_count : kRetainedFreeCount,
      [&](Index i) { return variables.is_free(i); }, retained);
  arma::uvec mask = retained;
  select_largest(
      variables.residuals, violator_count / 2, [&](Index i) { return variables.can_increase(i); },
      mask);
  select_largest(
      -variables.residuals, violator_count / 2, [&](Index i) { return variables.can_decrease(i); },
      mask);
  entry_iterations(arma::find(mask - retained)).fill(entry_iterations.max() + 1);
  return mask;
}

/// Declines if cancellation would dominate the decision function. Its terms w k can be large and of
/// opposite sign, for example if the same sample occurs in both classes.
void check_rounding_error(double max_term) {
  constexpr double kMaxRoundingError = 1e-3;
  if (std::numeric_limits<double>::epsilon() * max_term > kMaxRoundingError)
    decline("rounding error would dominate the SVM's decision function; {}", kRemedy);
}

}  // namespace

Solution solve_dual(const KernelMatrix& kernel, const arma::vec& targets, double cost) {
  const Index max_steps = std::max<Index>(30'000'000, 300 * targets.n_elem);
  DualVariables variables{arma::vec(targets.n_elem), cost * (targets - 1) / 2,
                          cost * (targets + 1) / 2, targets};
  arma::vec entry_iterations(variables.size());
  Index violator_count = kViolatorCount;
  for (Index total_steps = 0; total_steps < max_steps && variables.residuals.is_finite();) {
    const BiasBounds bias_bounds(variables);
    if (bias_bounds.gap() <= kTolerance) return {std::move(variables.weights), bias_bounds.bias()};
    const arma::uvec mask =
        select_working_set(variables, bias_bounds.free_count, violator_count, entry_iterations);
    const arma::uvec working_set = arma::find(mask);

    // Solving the working set far beyond the gap of the excluded samples would be wasted work.
    const double excluded_gap = BiasBounds(variables.select_subset(arma::find(mask == 0))).gap();
    // The limit is large enough to amortize the overhead of this iteration.
    const Index step_limit = 100 * working_set.n_elem + 10 * variables.size();
    SmoSolver solver(variables.select_subset(working_set), kernel.get_submatrix(working_set));
    const Index step_count = solver.run(std::max(kTolerance, excluded_gap) / 2, step_limit);
    total_steps += step_count;
    // If convergence is slow, as with a low-rank kernel, a small working set makes steps cheaper.
    violator_count = step_count < step_limit ? kViolatorCount : kReducedViolatorCount;

    const arma::vec changes = solver.weights() - variables.weights(working_set);
    const arma::uvec changed = arma::find(changes);
    check_rounding_error(solver.compute_max_term());
    if (changed.empty()) break;  // The steps are below the precision of the weights.
    variables.weights(working_set) = solver.weights();
    variables.residuals -= kernel.multiply(working_set(changed), changes(changed));
  }
  decline("the SVM did not converge; {}", kRemedy);
}

}  // namespace svm
