#pragma once

// Sufficient dimension reduction by inverse regression: SIR, SAVE and related methods.
//
// Each method projects onto the d leading eigenvectors of a candidate matrix M (k × k), which it
// computes from the k leading principal components, whitened. This module provides the whitening,
// the hypothesis tests for d and the candidates for cross-validation, so a plugin defines only M.
//
// There are n samples in c classes. Class i has n_i samples, a fraction f_i = n_i / n of the total.
// Its whitened samples have the mean m_i and the covariance V_i, with divisor n_i.

#include "facelab/plugin.h"

namespace facelab {

/// Whitened samples Z (zero mean, and identity covariance with divisor n), partitioned into one
/// slice per class.
class Slices {
 public:
  /// `whitened` is Z (k × n), with its columns sorted by class. `class_sizes` holds each n_i.
  Slices(arma::mat whitened, const arma::vec& class_sizes);

  Index dimension_count() const { return whitened_.n_rows; }            ///< k
  Index sample_count() const { return whitened_.n_cols; }               ///< n
  Index class_count() const { return class_fractions_.n_elem; }         ///< c
  double class_fraction(Index i) const { return class_fractions_[i]; }  ///< f_i
  const arma::mat& whitened() const { return whitened_; }               ///< Z

  /// Returns the identity matrix (k × k).
  arma::mat make_identity() const { return arma::eye(dimension_count(), dimension_count()); }
  /// Returns the samples of class `i` minus m_i (k × n_i).
  arma::mat compute_deviations(Index i) const;
  /// Returns the matrix whose column i is √f_i m_i (k × c).
  arma::mat compute_weighted_means() const;
  /// Returns B = Σ f_i m_i m_iᵀ (k × k). Because Z is whitened, Σ f_i V_i = I − B.
  arma::mat compute_between_class_covariance() const;
  /// Returns Σ f_i V_i² if `centered` is true, and Σ f_i (V_i + m_i m_iᵀ)² otherwise (k × k).
  arma::mat compute_mean_squared_moment(bool centered = true) const;

 private:
  arma::mat whitened_;
  arma::vec class_fractions_;
  arma::uvec class_offsets_;  // Class i has the columns [class_offsets_[i], class_offsets_[i + 1]).
  arma::mat class_means_;
};

/// A test statistic whose null distribution is asymptotically χ².
struct ChiSquare {
  double statistic = 0;
  double degrees_of_freedom = 0;
  /// An upper bound on `statistic` over all data of this size.
  double max_statistic = std::numeric_limits<double>::infinity();
};

/// The definition of one method. Set exactly one of `compute_matrix` and `compute_factor`.
struct InverseRegression {
  /// Returns M (k × k), for a method that uses second or higher moments of the classes. By default
  /// k is chosen by cross-validation or, if a test chooses d, is min n_i − 1, so that every V_i can
  /// be estimated.
  arma::mat (*compute_matrix)(const Slices& slices){};
  /// Returns F (k rows) such that M = F Fᵀ, for a method that uses only the class means. By default
  /// k is the rank of S_w.
  arma::mat (*compute_factor)(const Slices& slices){};
  /// Optional. Returns the statistic for the null hypothesis d = `m`, given the eigenpairs of M.
  ChiSquare (*compute_chi_square)(const Slices& slices, const Eigen& eigenpairs, Index m){};
};

/// Returns the parameters that the functions below read from their `settings`.
std::vector<Parameter> get_inverse_regression_parameters(const InverseRegression& method);

/// Implements Method::fit: returns the Projection onto the d leading directions of `method`.
/// `random` seeds the permutation test. Declines if M is zero, or if a test accepts d = 0.
Model fit_inverse_regression(const InverseRegression& method, const TrainingSet& training,
                             const Settings& settings, const Random& random);

/// Implements Method::propose: returns copies of `settings` with candidates for d and k, in
/// descending order of d. The result is empty if nothing is left for cross-validation to choose.
std::vector<Settings> propose_dimensions(const InverseRegression& method,
                                         const TrainingSet& training, const Settings& settings);

/// Implements Method::needs.
MemoryNeeds estimate_inverse_regression_memory(const InverseRegression& method, const JobSize& size,
                                               const Settings& settings);

/// Returns the complete plugin for `kMethod`. The arguments are the Plugin members of those names.
template <const InverseRegression& kMethod>
Plugin make_inverse_regression_plugin(std::string_view name, std::string_view summary,
                                      std::string_view manual, std::string_view title = "") {
  const auto fit = [](const TrainingSet& training, const Settings& settings, Random& random) {
    return fit_inverse_regression(kMethod, training, settings, random);
  };
  const auto propose = [](const TrainingSet& training, const Settings& settings) {
    return propose_dimensions(kMethod, training, settings);
  };
  const auto needs = [](const JobSize& size, const Settings& settings) {
    return estimate_inverse_regression_memory(kMethod, size, settings);
  };
  return {name,
          summary,
          manual,
          get_inverse_regression_parameters(kMethod),
          Method{.fit = fit,
                 .invariant = always,
                 .nested = kDimensions.name,
                 .propose = propose,
                 .needs = needs},
          title};
}

}  // namespace facelab
