#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace facelab {

/// A sample mean and standard deviation. Each is NaN if there are too few values.
struct Estimate {
  double mean = NAN;
  double standard_deviation = NAN;  ///< With divisor n − 1.
};

/// Ignores NaN elements of `values`.
Estimate compute_estimate(std::span<const double> values);

/// A ratio of counts or, with a denominator of 1, any number.
struct Fraction {
  double numerator = NAN;
  double denominator = 1;

  double value() const { return numerator / denominator; }
  bool is_nan() const { return std::isnan(numerator); }
};

/// If all `fractions` are counts with one denominator, the mean is the ratio of the totals. Equal
/// totals then give bitwise equal means, however the counts are distributed.
Estimate compute_estimate(std::span<const Fraction> fractions);

struct Interval {
  double low = NAN;
  double high = NAN;
};

struct PairedTest {
  double statistic = NAN;
  double p_value = NAN;  ///< Two-sided.
};

/// A variance estimate and its degrees of freedom.
struct Variance {
  double value = 0;
  double degrees_of_freedom = 1;
};

/// Adds independent estimates, with the Welch–Satterthwaite degrees of freedom.
Variance operator+(const Variance& a, const Variance& b);

/// Student's t-test of the null hypothesis that the expectation of `mean` is zero. `variance` is
/// the squared standard error of `mean`.
PairedTest compute_t_test(double mean, const Variance& variance);

/// Returns Student's interval for the expectation of `mean`, at confidence level 1 − `alpha`.
Interval compute_t_interval(double mean, const Variance& variance, double alpha);

/// Returns Wilson's score interval at confidence level 1 − `alpha` for a `proportion` of
/// `sample_size` independent observations, with Student's quantile instead of the normal one.
Interval compute_wilson_interval(double proportion, double sample_size, double degrees_of_freedom,
                                 double alpha);

/// Returns `p_values` after Holm's step-down adjustment for a family of `family_size` tests. Tests
/// that are not in `p_values` count as p = 1.
std::vector<double> adjust_p_values_holm(std::span<const double> p_values, std::size_t family_size);

struct FriedmanTest {
  /// Of each column. The highest value has rank 1, and ties get their average rank.
  std::vector<double> mean_ranks;
  double statistic = NAN;  ///< Corrected for ties.
  /// From the chi-square approximation. NaN for two columns, where that is inaccurate.
  double p_value = NAN;
};

/// Tests the null hypothesis that the columns (treatments) of `rows` (independent blocks) have the
/// same distribution.
FriedmanTest compute_friedman_test(const std::vector<std::vector<double>>& rows);

/// Returns the difference in mean rank above which Nemenyi's test rejects at level `alpha`.
double compute_critical_difference(std::size_t column_count, std::size_t row_count, double alpha);

/// Returns the trapezoidal area under the (x, y) `points`, divided by the range of x.
double compute_normalized_area(std::vector<std::pair<double, double>> points);

}  // namespace facelab
