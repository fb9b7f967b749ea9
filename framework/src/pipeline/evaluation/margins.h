#pragma once

#include "common/domain/record.h"
#include "facelab/matrix.h"

namespace facelab {

/// Collects the one-versus-rest margins from which the AUC is computed: each class's score minus
/// the highest score of any other class. Collects nothing unless there are 2 to kMaxAucClassCount
/// classes.
class MarginAccumulator {
 public:
  /// `scores` is `class_count × probe_count`, and `classes` holds the class of each row. Only the
  /// first `test_count` columns are used.
  void add(const arma::uvec& classes, const arma::mat& scores, Index test_count);

  Index class_count() const { return classes_.size(); }

  /// Makes margins equal where they differ only by rounding error.
  void restore_ties();

  /// Sets record_arrays::kMargins and kMarginClasses.
  void finalize(NamedArrays& arrays) const;

 private:
  IndexList classes_;
  std::vector<double> margins_;
};

}  // namespace facelab
