// The measure interface: one number from the classes and the scores of some probes.
#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "facelab/matrix.h"
#include "facelab/types.h"

namespace facelab {

/// A performance measure. It takes no parameters.
struct Measure {
  /// The test samples of one repeat, with its folds pooled, or a subset of them: a bootstrap
  /// replicate, a subgroup, or the validation samples of `tune`. Any class may be absent.
  struct Input {
    /// For each probe: an index, below `class_count`, into the dataset's classes in natural order.
    arma::uvec true_classes;
    arma::uvec predicted_classes;
    /// class_count × probe_count: Scores::identification, with −∞ for a class that is not enrolled.
    /// Empty unless `needs_scores`.
    arma::mat scores{};
    Index class_count = 0;
    /// Set if two classes are enrolled and tested.
    std::optional<Index> positive_class{};
  };

  /// Returns NaN, or declines, where the measure is undefined. Thread-safe.
  std::function<double(const Input&)> compute{};

  bool higher_is_better = true;

  /// The scores are stored only for a measure that needs them, so adding one refits the models.
  bool needs_scores = false;

  /// Whether the report withholds it for a subgroup that lacks a class, which would bias it.
  bool needs_every_class = false;

  /// Whether it reads Input::positive_class, which captions then name.
  bool uses_positive_class = false;

  /// The range of the values, within which confidence intervals stay. Tables and figures show a
  /// measure with the range [0, 1] as a percentage.
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
};

/// The diagonal and the marginal totals of a confusion matrix, with one element for each class.
struct ClassTotals {
  explicit ClassTotals(const Measure::Input& input)
      : true_positives(input.class_count), actual(input.class_count), predicted(input.class_count) {
    for (Index i = 0; i < input.true_classes.n_elem; ++i) {
      ++actual[input.true_classes[i]];
      ++predicted[input.predicted_classes[i]];
      if (input.true_classes[i] == input.predicted_classes[i])
        ++true_positives[input.true_classes[i]];
    }
  }

  arma::vec true_positives;  ///< TP.
  arma::vec actual;          ///< TP + FN.
  arma::vec predicted;       ///< TP + FP.
};

/// Returns the mean of numerators[k] / denominators[k] over the classes k whose denominator is not
/// 0.
inline double compute_macro_average(const arma::vec& numerators, const arma::vec& denominators) {
  double sum = 0;
  double class_count = 0;
  for (Index k = 0; k < numerators.n_elem; ++k) {
    if (denominators[k] == 0) continue;
    sum += numerators[k] / denominators[k];
    ++class_count;
  }
  return sum / class_count;
}

}  // namespace facelab
