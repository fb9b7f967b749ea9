#include "measures/repeat.h"

#include <algorithm>
#include <cmath>

namespace facelab {

Fraction SplitResult::compute_accuracy() const {
  return {static_cast<double>(std::ranges::count(is_correct, true)),
          static_cast<double>(is_correct.size())};
}

TrialOutcomes SplitResult::list_errors(bool of_genuine_pairs) const {
  const auto scores = record.arrays.get(record_arrays::kPairScores);
  TrialOutcomes errors(scores.size());
  if (std::isnan(decisions.clean_threshold)) return errors;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if ((decisions.pairs->is_genuine[i] != 0) == of_genuine_pairs)
      errors[i] = (scores[i] >= decisions.clean_threshold) != of_genuine_pairs;
  }
  return errors;
}

Fraction SplitResult::compute_error_rate(bool of_genuine_pairs) const {
  if (std::isnan(decisions.clean_threshold)) return {};
  const TrialOutcomes errors = list_errors(of_genuine_pairs);
  const auto error_count = static_cast<double>(std::ranges::count(errors, std::optional(true)));
  return {error_count,
          error_count + static_cast<double>(std::ranges::count(errors, std::optional(false)))};
}

Fraction Repeat::average_folds(const std::function<Fraction(const SplitResult&)>& compute) const {
  std::vector<Fraction> values;
  std::ranges::transform(folds, std::back_inserter(values), compute);
  return std::ranges::any_of(values, &Fraction::is_nan) ? Fraction()
                                                        : Fraction{compute_estimate(values).mean};
}

Fraction Repeat::compute_accuracy() const {
  return has_pairs() ? average_folds(&SplitResult::compute_accuracy)
                     : Fraction{static_cast<double>(correct_count), static_cast<double>(test_size)};
}

double Repeat::compute_standard_error() const {
  if (!has_pairs()) return NAN;
  std::vector<Fraction> accuracies;
  std::ranges::transform(folds, std::back_inserter(accuracies), &SplitResult::compute_accuracy);
  return compute_estimate(accuracies).standard_deviation / std::sqrt(folds.size());
}

}  // namespace facelab
