#include "report/analysis/pair_significance.h"

#include <map>

namespace facelab {

Variance estimate_dyadic_variance(const arma::vec& residuals, const arma::vec& weights,
                                  double dyad_sum_of_squares) {
  // An identity in more than half of the pairs would make the leverage correction unbounded.
  constexpr double kMaxLeverage = 0.5;
  const double sum_of_squares =
      arma::accu(arma::square(residuals) / (1 - arma::clamp(weights, 0, kMaxLeverage)));
  return {std::max(0.0, sum_of_squares - dyad_sum_of_squares),
          std::max(std::pow(arma::accu(weights), 2) / arma::dot(weights, weights) - 1, 1.0)};
}

PairSamplingDesign::PairSamplingDesign(const SplitSet& split_set, const IndexList& labels)
    : repeat_count_(split_set.repeat_count) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> dyads;
  const std::size_t fold_count = split_set.splits.size();
  for (std::uint32_t fold = 0; fold < fold_count; ++fold) {
    const Split& split = split_set.splits[fold];
    const PairList& pairs = split_set.get_pairs(split.repeat, split.fold);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto [low, high] = std::minmax(labels[pairs.references[i]], labels[pairs.probes[i]]);
      pairs_.push_back({1 / static_cast<double>(fold_count * pairs.size()),
                        {low, high},
                        dyads.try_emplace({low, high}, dyads.size()).first->second,
                        fold});
    }
  }
  cluster_counts_ = {std::ranges::max(labels) + Index{1}, dyads.size(), fold_count};
  weights_ = sum_outcomes(std::vector(pairs_.size(), true)).cluster_sums;
  max_sample_size_ = static_cast<double>(pairs_.size()) / split_set.repeat_count;
}

OutcomeTotals PairSamplingDesign::sum_outcomes(const std::vector<bool>& is_correct) const {
  OutcomeTotals totals;
  std::vector<arma::vec>& sums = totals.cluster_sums;
  for (const Index count : cluster_counts_) sums.emplace_back(count);
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    if (!is_correct[i]) continue;
    const auto& [weight, identities, dyad, fold] = pairs_[i];
    sums[kFolds][fold] += weight;
    sums[kIdentities][identities[0]] += weight;
    if (identities[1] == identities[0]) continue;
    sums[kIdentities][identities[1]] += weight;
    sums[kDyads][dyad] += weight;
  }
  totals.mean = std::min(arma::accu(sums[kFolds]), 1.0);
  return totals;
}

Variance PairSamplingDesign::estimate_variance(const OutcomeTotals& totals) const {
  const auto get_residuals = [&](Clustering clustering) -> arma::vec {
    return totals.cluster_sums[clustering] - totals.mean * weights_[clustering];
  };
  const Variance between_identities =
      estimate_dyadic_variance(get_residuals(kIdentities), weights_[kIdentities],
                               arma::accu(arma::square(get_residuals(kDyads))));
  const arma::mat fold_means =
      arma::reshape(totals.cluster_sums[kFolds] / weights_[kFolds],
                    cluster_counts_[kFolds] / repeat_count_, repeat_count_);
  const auto fold_count = static_cast<double>(fold_means.n_rows);
  if (fold_count < 2) return between_identities;
  const Variance between_folds{arma::mean(arma::var(fold_means, 0, 0).as_col()) / fold_count,
                               fold_count - 1};
  return between_folds.value > between_identities.value ? between_folds : between_identities;
}

Interval PairSamplingDesign::compute_interval(const OutcomeTotals& totals, double alpha) const {
  return compute_accuracy_interval(totals.mean, estimate_variance(totals), max_sample_size_, alpha);
}

PairedTest PairSamplingDesign::test_difference(const OutcomeTotals& first,
                                               const OutcomeTotals& second) const {
  const OutcomeTotals difference = first - second;
  return test_mean_difference(difference, estimate_variance(difference));
}

}  // namespace facelab
