#pragma once

#include "common/domain/record.h"
#include "facelab/matrix.h"

namespace facelab {

/// The row index of a class that is not enrolled.
inline constexpr Index kUnenrolledRow = std::numeric_limits<Index>::max();

/// Returns the index in `classes` of each of `true_classes`, or kUnenrolledRow if it is absent.
std::vector<Index> find_true_rows(const arma::uvec& classes, const arma::uvec& true_classes);

/// Collects each probe's predicted class and score, and the rank of its true class.
class IdentificationAccumulator {
 public:
  /// Both score matrices are `class_count × probe_count`: `identification_scores` decides the
  /// predictions and ranks, and `verification_scores` gives the scores to store. `classes` holds
  /// the class of each row. `true_rows` holds the row of the true class, or kUnenrolledRow, for the
  /// leading columns, which are test samples. Any further columns are unenrolled probes.
  void add(const arma::uvec& classes, const arma::mat& identification_scores,
           const arma::mat& verification_scores, std::span<const Index> true_rows);

  /// Sets the arrays of predicted classes, scores and ranks.
  void finalize(NamedArrays& arrays) const;

 private:
  struct Predictions {
    IndexList classes;
    std::vector<double> scores;
  };

  Predictions test_predictions_;
  Predictions unenrolled_predictions_;
  IndexList ranks_;
  std::vector<double> missed_scores_;
};

}  // namespace facelab
