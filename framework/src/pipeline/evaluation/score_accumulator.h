#pragma once

#include "pipeline/evaluation/identification.h"
#include "pipeline/evaluation/margins.h"
#include "pipeline/evaluation/verification.h"
#include "pipeline/fitted_pipeline.h"

namespace facelab {

/// Returns a record that describes `fitted` and has no results for probes yet.
Record start_record(const FittedPipeline& fitted);

/// Returns the record of a cell that was stopped by the exception that is being handled.
Record make_exception_record();

/// Evaluates one fitted pipeline from blocks of class scores. Each score is one verification trial:
/// genuine for the probe's true class, and an impostor trial for any other class, so all trials of
/// an unenrolled probe are impostor trials.
class ScoreAccumulator {
 public:
  /// If `stored_row_count`, the number of classes of the dataset, is not 0, the record also gets
  /// record_arrays::kClassScores and kClassVerificationScores.
  explicit ScoreAccumulator(Index stored_row_count = 0) : stored_row_count_(stored_row_count) {}

  /// `scores` is `class_count × probe_count`, and `classes` holds the class of each row. If
  /// `scores.verification` is empty, `scores.identification` is used for verification too.
  /// `true_classes` holds the labels of the leading columns, which are test samples. Any further
  /// columns are unenrolled probes, which must follow the test samples of all blocks.
  void add(const arma::uvec& classes, Scores scores, const arma::uvec& true_classes);

  /// See VerificationAccumulator for these two.
  void start_streaming(std::vector<double> genuine_estimates) {
    verification_.start_streaming(std::move(genuine_estimates));
  }
  bool start_second_pass() { return verification_.start_second_pass(); }

  /// Adds the results to `record`, which is from start_record(), and resets this accumulator.
  /// `are_distances` is Scorer::gives_distances.
  void finish(Record& record, bool are_distances);

 private:
  void add_predictions(const arma::uvec& classes, const Scores& scores,
                       std::span<const Index> true_rows);

  IdentificationAccumulator identification_;
  MarginAccumulator margins_;
  VerificationAccumulator verification_;
  IndexList unconverged_probes_;
  arma::uvec classes_;
  Index probe_count_ = 0;
  Index test_count_ = 0;
  Index stored_row_count_;
  std::vector<double> class_scores_;
  std::vector<double> class_verification_scores_;
};

}  // namespace facelab
