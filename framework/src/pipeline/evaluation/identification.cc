#include "pipeline/evaluation/identification.h"

#include "facelab/parallel.h"
#include "facelab/reductions.h"
#include "pipeline/evaluation/impostor_counter.h"

namespace facelab {
namespace {

/// Returns the number of `scores` that are at least `scores[true_row]`. A tie counts against the
/// true class, so its rank does not depend on the order of the classes.
FACELAB_VECTORIZED std::uint32_t compute_rank(std::span<const double> scores, Index true_row) {
  Index rank = 0;
  for (const double score : scores) rank += score >= scores[true_row] ? 1 : 0;
  return rank;
}

}  // namespace

std::vector<Index> find_true_rows(const arma::uvec& classes, const arma::uvec& true_classes) {
  std::vector<Index> row_by_class(arma::join_cols(classes, true_classes).max() + 1, kUnenrolledRow);
  for (Index row = 0; row < classes.n_elem; ++row) row_by_class[classes[row]] = row;
  std::vector<Index> true_rows;
  true_rows.reserve(true_classes.n_elem);
  for (const Index label : true_classes) true_rows.push_back(row_by_class[label]);
  return true_rows;
}

void IdentificationAccumulator::add(const arma::uvec& classes,
                                    const arma::mat& identification_scores,
                                    const arma::mat& verification_scores,
                                    std::span<const Index> true_rows) {
  const Index probe_count = identification_scores.n_cols;
  arma::uvec best_rows(probe_count);
  IndexList ranks(true_rows.size());
  const auto identify_probe = [&](Index j) {
    const std::span<const double> scores(identification_scores.colptr(j), classes.n_elem);
    best_rows[j] = find_argmax(scores);
    if (j < true_rows.size() && true_rows[j] != kUnenrolledRow)
      ranks[j] = true_rows[j] == best_rows[j] ? 1 : compute_rank(scores, true_rows[j]);
  };
  parallel_for_chunked(probe_count, identify_probe,
                       1 + identification_scores.n_elem / kScoresPerTask);

  for (Index j = 0; j < probe_count; ++j) {
    Predictions& predictions = j < true_rows.size() ? test_predictions_ : unenrolled_predictions_;
    predictions.classes.push_back(classes[best_rows[j]]);
    predictions.scores.push_back(verification_scores(best_rows[j], j));
  }
  for (Index j = 0; j < ranks.size(); ++j) {
    if (ranks[j] > 1) missed_scores_.push_back(verification_scores(true_rows[j], j));
  }
  ranks_.append_range(ranks);
}

void IdentificationAccumulator::finalize(NamedArrays& arrays) const {
  arrays.set(record_arrays::kPredictedClasses, test_predictions_.classes);
  arrays.set(record_arrays::kPredictedScores, test_predictions_.scores);
  arrays.set(record_arrays::kRanks, ranks_);
  arrays.set(record_arrays::kMissedScores, missed_scores_);
  arrays.set(record_arrays::kUnenrolledPredictedClasses, unenrolled_predictions_.classes);
  arrays.set(record_arrays::kUnenrolledScores, unenrolled_predictions_.scores);
}

}  // namespace facelab
