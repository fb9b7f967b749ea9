#include "pipeline/evaluation/score_accumulator.h"

#include "common/matrix_conversions.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns the linear indices of the genuine trials in a column-major matrix of `row_count` rows.
std::vector<Index> list_genuine_indices(std::span<const Index> true_rows, Index row_count) {
  std::vector<Index> indices;
  indices.reserve(true_rows.size());
  for (Index j = 0; j < true_rows.size(); ++j) {
    if (true_rows[j] != kUnenrolledRow) indices.push_back(j * row_count + true_rows[j]);
  }
  return indices;
}

/// Appends `scores`, whose rows are `classes`, to the column-major `matrix` of `row_count` rows.
void append_score_columns(const arma::uvec& classes, const arma::mat& scores, Index row_count,
                          std::vector<double>& matrix) {
  const Index offset = matrix.size();
  matrix.resize(offset + row_count * scores.n_cols, -arma::datum::inf);
  for (Index j = 0; j < scores.n_cols; ++j) {
    for (Index row = 0; row < classes.n_elem; ++row)
      matrix[offset + j * row_count + classes[row]] = scores(row, j);
  }
}

}  // namespace

Record start_record(const FittedPipeline& fitted) {
  const Model& model = fitted.method->model;
  const bool has_dimensions = fitted.method->output() == Method::Output::kFeatures;
  Record record{
      .reason = join(fitted.notes, "; "),
      .fit = {.dimensions = static_cast<std::uint32_t>(has_dimensions ? fitted.dimensions : 0),
              .chosen_settings = join(fitted.chosen, " "),
              .skipped_component_count = static_cast<std::uint32_t>(model.skipped_component_count),
              .dimension_tests = model.tests},
      .timings = {.train_seconds = fitted.cost.seconds,
                  .shared_seconds = fitted.cost.shared_seconds()}};
  record.arrays.set(record_arrays::kSpectrum, model.spectrum);
  if (model.spectrum_remainder > 0)
    record.arrays.set(record_arrays::kSpectrumRemainder, std::vector{model.spectrum_remainder});
  record.arrays.set(record_arrays::kSelectedFeatures,
                    to_index_list(fitted.stage->selected_features()));
  return record;
}

Record make_exception_record() {
  try {
    throw;
  } catch (const DeclinedAfterTests& reason) {
    Record record{.status = Status::kSkipped,
                  .reason = reason.what(),
                  .fit = {.dimension_tests = reason.tests}};
    record.arrays.set(record_arrays::kSpectrum, reason.spectrum);
    return record;
  } catch (const Declined& reason) {
    return {.status = Status::kSkipped, .reason = reason.what()};
  } catch (const std::bad_alloc&) {
    return {.status = Status::kFailed, .reason = "out of memory"};
  } catch (const std::exception& error) {
    return {.status = Status::kFailed, .reason = error.what()};
  }
}

void ScoreAccumulator::add(const arma::uvec& classes, Scores scores,
                           const arma::uvec& true_classes) {
  arma::mat& verification_scores =
      scores.verification.empty() ? scores.identification : scores.verification;
  const std::vector<Index> true_rows = find_true_rows(classes, true_classes);
  if (!verification_.is_second_pass()) add_predictions(classes, scores, true_rows);
  verification_.add(std::move(verification_scores),
                    list_genuine_indices(true_rows, classes.n_elem));
}

void ScoreAccumulator::add_predictions(const arma::uvec& classes, const Scores& scores,
                                       std::span<const Index> true_rows) {
  for (const Index j : scores.unconverged) unconverged_probes_.push_back(probe_count_ + j);
  probe_count_ += scores.identification.n_cols;
  test_count_ += true_rows.size();
  classes_ = classes;
  if (stored_row_count_ > 0) {
    append_score_columns(classes, scores.identification, stored_row_count_, class_scores_);
    append_score_columns(classes, scores.verification, stored_row_count_,
                         class_verification_scores_);
  }
  identification_.add(classes, scores.identification, scores.get_verification(), true_rows);
  margins_.add(classes, scores.get_verification(), true_rows.size());
}

void ScoreAccumulator::finish(Record& record, bool are_distances) {
  auto [counts, locations] = verification_.finalize();
  record.verification = std::move(counts);
  identification_.finalize(record.arrays);
  if (classes_.n_elem > 1 && record.verification.false_accepts.size() > 1) {
    const auto& [by_row, by_column] = locations;
    IndexList by_class(classes_.max() + 1);
    for (Index row = 0; row < classes_.n_elem; ++row) by_class[classes_[row]] = by_row[row];
    record.arrays.set(record_arrays::kFalseAcceptsByProbe, std::span(by_column).first(test_count_));
    record.arrays.set(record_arrays::kFalseAcceptsByClass, by_class);
  }
  // With one feature, as a two-class discriminant gives, all probes on one side of the whole
  // gallery have the same difference of distances in exact arithmetic.
  if (are_distances && (margins_.class_count() == 2 || record.fit.dimensions == 1))
    margins_.restore_ties();
  margins_.finalize(record.arrays);
  record.arrays.set(record_arrays::kUnconvergedProbes, unconverged_probes_);
  record.arrays.set(record_arrays::kClassScores, class_scores_);
  if (class_verification_scores_ != class_scores_)
    record.arrays.set(record_arrays::kClassVerificationScores, class_verification_scores_);
  if (!unconverged_probes_.empty()) {
    record.reason += fmt::format("{}it did not converge on {}, which predictions.csv marks",
                                 record.reason.empty() ? "" : "; ",
                                 pluralize(unconverged_probes_.size(), "probe"));
  }
  *this = ScoreAccumulator(stored_row_count_);
}

}  // namespace facelab
