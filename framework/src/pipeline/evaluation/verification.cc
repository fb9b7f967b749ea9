#include "pipeline/evaluation/verification.h"

#include <algorithm>

namespace facelab {
namespace {

/// Returns the highest of `genuine_scores` whose false accept rate in `counts` reaches its false
/// reject rate, or else the lowest.
double find_equal_error_threshold(std::vector<double> genuine_scores,
                                  const VerificationCounts& counts) {
  const Index genuine_count = genuine_scores.size();
  Index rank = 0;
  while (rank + 1 < genuine_count && counts.false_accepts[rank] * genuine_count <
                                         (genuine_count - rank - 1) * counts.impostor_count)
    ++rank;
  std::ranges::nth_element(
      genuine_scores, genuine_scores.begin() + static_cast<std::ptrdiff_t>(rank), std::greater());
  return genuine_scores[rank];
}

}  // namespace

void VerificationAccumulator::start_streaming(std::vector<double> genuine_estimates) {
  pass_ = Pass::kFirst;
  thresholds_ = std::move(genuine_estimates);
  if (!thresholds_.empty()) counter_.emplace(thresholds_, true);
}

void VerificationAccumulator::add(arma::mat scores, std::span<const Index> genuine_indices) {
  for (const Index i : genuine_indices) {
    const double score = std::exchange(scores(i), -arma::datum::inf);
    if (pass_ == Pass::kSecond) continue;
    genuine_scores_.push_back(score);
    if (counter_ && !counter_->covers_threshold(score)) counter_.reset();
  }
  const Index impostor_count = scores.n_elem - genuine_indices.size();
  if (pass_ != Pass::kSecond) impostor_count_ += impostor_count;
  if (pass_ == Pass::kRetaining)
    retained_blocks_.push_back(std::move(scores));
  else if (counter_)
    count_streamed(scores, impostor_count);
}

void VerificationAccumulator::count_streamed(const arma::mat& block, Index impostor_count) {
  if (!counter_.value().add(block)) return counter_.reset();
  if (locations_.by_column.empty()) {
    equal_error_threshold_ = find_equal_error_threshold(
        thresholds_, {counter_.value().count_accepted(thresholds_), impostor_count});
  }
  locate_false_accepts(block, equal_error_threshold_, locations_);
}

bool VerificationAccumulator::start_second_pass() {
  if (pass_ != Pass::kFirst || counter_ || genuine_scores_.empty()) return false;
  pass_ = Pass::kSecond;
  thresholds_ = genuine_scores_;
  counter_.emplace(thresholds_, false);
  locations_ = {};
  return true;
}

VerificationAccumulator::Result VerificationAccumulator::finalize() {
  if (genuine_scores_.empty()) return {{{}, impostor_count_}, {}};
  if (pass_ == Pass::kRetaining) counter_.emplace(genuine_scores_, false);
  ImpostorCounter& counter = counter_.value();
  for (const arma::mat& block : retained_blocks_) counter.add(block);
  const VerificationCounts counts{counter.count_accepted(genuine_scores_), impostor_count_};
  const double threshold = find_equal_error_threshold(genuine_scores_, counts);
  for (const arma::mat& block : retained_blocks_)
    locate_false_accepts(block, threshold, locations_);
  return {counts, std::move(locations_)};
}

}  // namespace facelab
