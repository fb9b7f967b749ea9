#include "measures/statistics.h"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/tools/roots.hpp>
#include <numbers>
#include <numeric>

namespace facelab {

namespace math = boost::math;

Estimate compute_estimate(std::span<const double> values) {
  std::vector<double> valid_values;
  std::ranges::copy_if(values, std::back_inserter(valid_values),
                       [](double v) { return !std::isnan(v); });
  if (valid_values.empty()) return {};
  // Shifting by the first value gives constant data an exact mean and a standard deviation of 0.
  const auto count = static_cast<double>(valid_values.size());
  double sum = 0;
  for (const double value : valid_values) sum += value - valid_values[0];
  const double mean = valid_values[0] + sum / count;
  double sum_of_squares = 0;
  for (const double value : valid_values) sum_of_squares += (value - mean) * (value - mean);
  return {mean, valid_values.size() > 1 ? std::sqrt(sum_of_squares / (count - 1)) : NAN};
}

Estimate compute_estimate(std::span<const Fraction> fractions) {
  std::vector<double> values;
  Fraction total = {0, 0};
  bool has_common_denominator = true;
  for (const Fraction& fraction : fractions) {
    values.push_back(fraction.value());
    total = {total.numerator + fraction.numerator, total.denominator + fraction.denominator};
    has_common_denominator &= fraction.denominator == fractions[0].denominator;
  }
  Estimate result = compute_estimate(values);
  if (has_common_denominator && total.numerator == std::floor(total.numerator))
    result.mean = total.value();
  return result;
}

Variance operator+(const Variance& a, const Variance& b) {
  const double sum = a.value + b.value;
  if (sum == 0) return a;
  return {sum, sum * sum /
                   (a.value * a.value / a.degrees_of_freedom +
                    b.value * b.value / b.degrees_of_freedom)};
}

PairedTest compute_t_test(double mean, const Variance& variance) {
  if (mean == 0) return {0, 1};
  const double statistic = mean / std::sqrt(variance.value);
  return {statistic,
          2 * math::cdf(math::students_t(variance.degrees_of_freedom), -std::abs(statistic))};
}

Interval compute_t_interval(double mean, const Variance& variance, double alpha) {
  const double half_width =
      math::quantile(math::students_t(variance.degrees_of_freedom), 1 - alpha / 2) *
      std::sqrt(variance.value);
  return {mean - half_width, mean + half_width};
}

Interval compute_wilson_interval(double proportion, double sample_size, double degrees_of_freedom,
                                 double alpha) {
  const double z = math::quantile(math::students_t(degrees_of_freedom), 1 - alpha / 2);
  const double center = (sample_size * proportion + z * z / 2) / (sample_size + z * z);
  const double half_width = z * std::sqrt(sample_size * proportion * (1 - proportion) + z * z / 4) /
                            (sample_size + z * z);
  return {std::clamp(center - half_width, 0.0, proportion),
          std::clamp(center + half_width, proportion, 1.0)};
}

std::vector<double> adjust_p_values_holm(std::span<const double> p_values,
                                         std::size_t family_size) {
  std::vector<std::size_t> order(p_values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
  std::vector<double> adjusted(order.size());
  double running_max = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    running_max =
        std::max(running_max, static_cast<double>(family_size - rank) * p_values[order[rank]]);
    adjusted[order[rank]] = std::min(running_max, 1.0);
  }
  return adjusted;
}

FriedmanTest compute_friedman_test(const std::vector<std::vector<double>>& rows) {
  constexpr double kTieTolerance = 1e-12;
  const auto n = static_cast<double>(rows.size());
  const auto k = static_cast<double>(rows[0].size());
  const double expected_rank = (k + 1) / 2;
  FriedmanTest test{std::vector<double>(rows[0].size())};
  double total_sum_of_squares = 0;
  for (const std::vector<double>& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      double rank = 0.5;
      for (const double other : row)
        rank += other > row[j] + kTieTolerance ? 1 : other >= row[j] - kTieTolerance ? 0.5 : 0;
      test.mean_ranks[j] += rank;
      total_sum_of_squares += (rank - expected_rank) * (rank - expected_rank);
    }
  }
  double column_sum_of_squares = 0;
  for (double& rank : test.mean_ranks) {
    column_sum_of_squares += (rank - n * expected_rank) * (rank - n * expected_rank);
    rank /= n;
  }
  test.statistic =
      total_sum_of_squares > 0 ? (k - 1) * column_sum_of_squares / total_sum_of_squares : 0;
  if (k > 2) test.p_value = math::cdf(math::complement(math::chi_squared(k - 1), test.statistic));
  return test;
}

double compute_critical_difference(std::size_t column_count, std::size_t row_count, double alpha) {
  // The range of k standard normals has the CDF P(q) = k ∫ φ(z) (Φ(z) − Φ(z − q))^(k − 1) dz.
  const auto k = static_cast<double>(column_count);
  const auto compute_range_cdf = [k](double q) {
    constexpr double kStep = 0.1;
    const auto cdf = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
    double sum = 0;
    for (int i = -90; i <= 90; ++i)
      sum += math::pdf(math::normal(), i * kStep) *
             std::pow(cdf(i * kStep) - cdf(i * kStep - q), k - 1);
    return k * kStep * sum;
  };
  const double range_quantile =
      math::tools::bisect([&](double q) { return compute_range_cdf(q) - (1 - alpha); }, 0.0, 20.0,
                          math::tools::eps_tolerance<double>(40))
          .first;
  return range_quantile * std::sqrt(k * (k + 1) / (12 * static_cast<double>(row_count)));
}

double compute_normalized_area(std::vector<std::pair<double, double>> points) {
  std::ranges::stable_sort(points, {}, &std::pair<double, double>::first);
  double area = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    area += (points[i].first - points[i - 1].first) * (points[i].second + points[i - 1].second) / 2;
  }
  return area / (points.back().first - points.front().first);
}

}  // namespace facelab
