#include "data/leakage_detection.h"

#include <map>
#include <numeric>
#include <set>

namespace facelab {
namespace {

/// Returns `candidates`, or an empty list if they are over 90% of `feature_count`. The pattern is
/// then a property of the data, such as ranks or a textbook example.
std::vector<LeakyFeature> discard_if_prevalent(std::vector<LeakyFeature> candidates,
                                               Index feature_count) {
  if (10 * candidates.size() > 9 * feature_count) candidates.clear();
  return candidates;
}

/// Returns the features for which `predicate(feature, sample)` is true for every sample but the
/// first.
std::vector<Index> find_features_satisfying(const arma::mat& values, const auto& predicate) {
  std::vector<Index> features(values.n_rows);
  std::ranges::iota(features, 0);
  for (Index i = 1; i < values.n_cols && !features.empty(); ++i) {
    std::erase_if(features, [&](Index feature) { return !predicate(feature, i); });
  }
  return features;
}

/// Returns whether `integers` are evenly spaced, strictly monotonic, or distinct within a narrow
/// range. Each rule requires enough samples that measurements are very unlikely to satisfy it by
/// chance.
bool is_row_index_sequence(const arma::rowvec& integers) {
  constexpr Index kMinEvenlySpacedCount = 6;
  constexpr Index kMinUnevenlySpacedCount = 12;
  const Index count = integers.n_elem;
  const arma::rowvec differences = arma::diff(integers);
  if (count >= kMinEvenlySpacedCount && arma::all(differences == differences[0])) return true;
  if (count < kMinUnevenlySpacedCount) return false;
  if (arma::all(differences > 0) || arma::all(differences < 0)) return true;
  // The rows may have been shuffled, or some removed, after they were numbered.
  const auto range_size = arma::range(integers) + 1;
  const auto sample_count = static_cast<double>(count);
  // By the birthday bound, random integers are then all distinct with probability below e^-14.
  const bool is_dense =
      range_size == sample_count || sample_count * sample_count > 2 * 14 * range_size;
  return is_dense && arma::unique(integers).eval().n_elem == count;
}

/// Returns the log of the number of distinct permutations of `values`: n! / prod(multiplicity!).
double compute_log_permutation_count(const arma::rowvec& values) {
  std::map<double, double> multiplicities;
  double result = 0;
  for (double count = 0; const double value : values)
    result += std::log(++count / ++multiplicities[value]);
  return result;
}

/// Counts the features with 2 to `class_count` distinct values. No other can be a class code under
/// any permutation of the labels, so no other counts as a comparison (Tarone's correction).
Index count_possible_codes(const arma::mat& values, Index class_count) {
  Index count = 0;
  for (Index feature = 0; feature < values.n_rows; ++feature) {
    std::set<double> distinct;
    for (Index i = 0; i < values.n_cols && distinct.size() <= class_count; ++i)
      distinct.insert(values.at(feature, i));
    if (distinct.size() >= 2 && distinct.size() <= class_count) ++count;
  }
  return count;
}

}  // namespace

std::vector<LeakyFeature> find_row_index_features(const arma::mat& values) {
  const auto is_changed_integer = [&](Index feature, Index i) {
    const double value = values.at(feature, i);
    return value == std::floor(value) && value != values.at(feature, i - 1);
  };
  std::vector<LeakyFeature> candidates;
  for (const Index feature : find_features_satisfying(values, is_changed_integer)) {
    if (values.n_cols > 1 && is_row_index_sequence(values.row(feature)))
      candidates.push_back({feature, "is a row index"});
  }
  return discard_if_prevalent(std::move(candidates), values.n_rows);
}

ClassCodes find_class_codes(const arma::mat& values, const arma::uvec& labels) {
  constexpr double kSignificanceLevel = 0.05;
  constexpr Index kMinRepeatCount = 4;
  arma::uvec first_sample_by_class(labels.max() + 1);
  for (Index i = labels.n_elem; i-- > 0;) first_sample_by_class[labels[i]] = i;
  if (labels.n_elem < first_sample_by_class.n_elem + kMinRepeatCount) return {};
  const auto matches_class_value = [&](Index feature, Index i) {
    return values.at(feature, i) == values.at(feature, first_sample_by_class[labels[i]]);
  };
  std::vector<LeakyFeature> candidates;
  Index constant_count = 0;
  for (const Index feature : find_features_satisfying(values, matches_class_value)) {
    if (arma::range(values.row(feature)) > 0) {
      candidates.push_back({feature, "is a code for the class"});
    } else {
      ++constant_count;
    }
  }
  candidates = discard_if_prevalent(std::move(candidates), values.n_rows - constant_count);
  if (candidates.empty()) return {};
  const auto comparison_count =
      static_cast<double>(count_possible_codes(values, first_sample_by_class.n_elem));
  ClassCodes codes;
  for (const LeakyFeature& code : candidates) {
    // p = (assignments of the class values to the classes) / (permutations of the samples' values).
    const arma::rowvec row = values.row(code.feature);
    const double p_value = std::exp(compute_log_permutation_count(row.cols(first_sample_by_class)) -
                                    compute_log_permutation_count(row));
    if (p_value * comparison_count <= kSignificanceLevel) {
      codes.significant.push_back(code);
    } else {
      codes.plausible_by_chance.push_back(code.feature);
    }
  }
  return codes;
}

}  // namespace facelab
