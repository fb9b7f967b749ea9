#include "pipeline/evaluation/margins.h"

#include "common/matrix_conversions.h"

namespace facelab {

void MarginAccumulator::add(const arma::uvec& classes, const arma::mat& scores, Index test_count) {
  if (classes.n_elem < 2 || classes.n_elem > kMaxAucClassCount) return;
  classes_ = to_index_list(classes);
  for (Index j = 0; j < test_count; ++j) {
    const std::span<const double> column(scores.colptr(j), classes.n_elem);
    double highest = -arma::datum::inf;
    double second_highest = -arma::datum::inf;
    for (const double score : column) {
      second_highest = std::max(second_highest, std::min(highest, score));
      highest = std::max(highest, score);
    }
    for (const double score : column)
      margins_.push_back(score - (score == highest ? second_highest : highest));
  }
}

void MarginAccumulator::restore_ties() {
  constexpr double kRelativeTolerance = 1e-9;
  const arma::uvec order = arma::sort_index(arma::vec(margins_));
  for (Index i = 1; i < order.n_elem; ++i) {
    const double previous = margins_[order[i - 1]];
    double& margin = margins_[order[i]];
    if (margin - previous <= kRelativeTolerance * std::abs(previous)) margin = previous;
  }
}

void MarginAccumulator::finalize(NamedArrays& arrays) const {
  arrays.set(record_arrays::kMargins, margins_);
  arrays.set(record_arrays::kMarginClasses, classes_);
}

}  // namespace facelab
