#include "report/analysis/significance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns the class competition term of the variance, from E and the classes' residuals e_g.
double estimate_class_competition(const arma::sp_mat& rank_2_confusion,
                                  const arma::vec& residuals) {
  arma::vec costs(arma::sum(rank_2_confusion, 0).t());  // C_g.
  costs -= arma::mean(costs);
  // The estimate is noisy, so it may remove at most a quarter of the between-class variance.
  return std::max(
      arma::dot(costs, costs - 2 * residuals) - arma::dot(rank_2_confusion, rank_2_confusion),
      -arma::dot(residuals, residuals) / 4);
}

}  // namespace

OutcomeTotals operator-(const OutcomeTotals& first, const OutcomeTotals& second) {
  OutcomeTotals difference{first.mean - second.mean,
                           first.repeat_means - second.repeat_means,
                           {},
                           first.rank_2_confusion - second.rank_2_confusion};
  std::ranges::transform(first.cluster_sums, second.cluster_sums,
                         std::back_inserter(difference.cluster_sums),
                         [](const arma::vec& a, const arma::vec& b) { return arma::vec(a - b); });
  return difference;
}

Interval compute_accuracy_interval(double accuracy, const Variance& variance,
                                   double max_sample_size, double alpha) {
  // The effective sample size is that of a binomial proportion with this variance. Constant
  // outcomes, as at 100% accuracy, do not show that the true variance is zero.
  const double effective_sample_size =
      variance.value > 1e-20 ? std::min(accuracy * (1 - accuracy) / variance.value, max_sample_size)
                             : max_sample_size / 2;
  return compute_wilson_interval(accuracy, effective_sample_size, variance.degrees_of_freedom,
                                 alpha);
}

Interval compute_measure_interval(const MeasureDefinition& measure, double mean,
                                  const Variance& variance, double max_sample_size, double alpha) {
  const auto [minimum, maximum] = measure.range;
  const double width = maximum - minimum;
  if (std::isfinite(width)) {
    const auto [low, high] = compute_accuracy_interval(
        std::clamp((mean - minimum) / width, 0.0, 1.0),
        {variance.value / (width * width), variance.degrees_of_freedom}, max_sample_size, alpha);
    return {minimum + width * low, minimum + width * high};
  }
  if (variance.value <= 1e-20 * mean * mean) return {};
  const auto [low, high] = compute_t_interval(mean, variance, alpha);
  return {std::max(low, minimum), std::min(high, maximum)};
}

PairedTest test_mean_difference(const OutcomeTotals& difference, const Variance& variance) {
  constexpr double kTolerance = 1e-13;
  if (std::abs(difference.mean) < kTolerance) return {0, 1};
  PairedTest test = compute_t_test(difference.mean, variance);
  // Under the null hypothesis, k differing clusters have the same sign with probability 2^(1 − k).
  const auto differing_cluster_count =
      static_cast<double>(arma::accu(arma::abs(difference.cluster_sums[0]) > kTolerance));
  test.p_value = std::max(test.p_value, std::exp2(1 - differing_cluster_count));
  return test;
}

SamplingDesign::SamplingDesign(const SplitSet& split_set, const IndexList& labels)
    : split_set_(split_set), labels_(labels), probe_counts_(split_set.repeat_count) {
  for (const Split& split : split_set.splits) {
    probe_counts_[split.repeat] += static_cast<double>(split.test.size());
  }
  IndexList samples(labels.size());
  std::ranges::iota(samples, 0);
  const bool has_groups = !split_set.groups.empty();
  Clustering classes = make_clustering("classes", labels);
  Clustering clusters = has_groups ? make_clustering("groups", split_set.groups)
                                   : make_clustering("samples", samples);
  is_class_random_ = classes.count_tested_clusters() >= kMinRandomEffectLevelCount;
  if (!is_class_random_) {
    clusters.variance_inflation = compute_variance_inflation(clusters.cluster_by_sample);
    max_sample_size_ = static_cast<double>(clusters.count_tested_clusters());
    clusterings_ = {clusters};
    return;
  }
  clusterings_ = {classes};
  if (clusters.count_tested_clusters() >= kMinRandomEffectLevelCount &&
      !is_refinement(split_set.groups, labels))
    clusterings_.push_back(clusters);
  max_sample_size_ = static_cast<double>(make_clustering("", samples).count_tested_clusters());
}

SamplingDesign::Clustering SamplingDesign::make_clustering(std::string name,
                                                           IndexList cluster_by_sample) const {
  arma::vec weights(*std::ranges::max_element(cluster_by_sample) + 1);
  for (const Split& split : split_set_.splits) {
    for (const std::uint32_t i : split.test)
      weights[cluster_by_sample[i]] += 1 / probe_counts_[split.repeat];
  }
  return {std::move(name), std::move(cluster_by_sample), weights / arma::accu(weights)};
}

double SamplingDesign::compute_variance_inflation(const IndexList& cluster_by_sample) const {
  constexpr double kTrainingVarianceRatio = 0.35;  // Calibrated by simulation.
  const Split& split = split_set_.splits[0];
  if (split.train.empty() || split_set_.is_resampled()) return 2;
  const auto count_clusters = [&](const IndexList& samples) {
    std::set<std::uint32_t> clusters;
    for (const std::uint32_t i : samples) clusters.insert(cluster_by_sample[i]);
    return static_cast<double>(clusters.size());
  };
  return std::max(2.0, 1 + kTrainingVarianceRatio * count_clusters(split.test) /
                               count_clusters(split.gallery.empty() ? split.train : split.gallery));
}

OutcomeTotals SamplingDesign::sum_outcomes(const IndexList& predicted,
                                           const IndexList& ranks) const {
  OutcomeTotals totals{0, arma::vec(split_set_.repeat_count), {}, {}};
  std::vector<Index> confusion_locations;
  std::vector<double> confusion_weights;
  for (const Clustering& clustering : clusterings_)
    totals.cluster_sums.emplace_back(clustering.weights.n_elem);
  std::size_t next_probe = 0;
  for (const Split& split : split_set_.splits) {
    const double weight = 1 / (probe_counts_[split.repeat] * split_set_.repeat_count);
    for (const std::uint32_t i : split.test) {
      const std::size_t probe = next_probe++;
      if (ranks[probe] == 2) {
        confusion_locations.insert(confusion_locations.end(), {labels_[i], predicted[probe]});
        confusion_weights.push_back(weight);
      }
      if (ranks[probe] != 1) continue;
      ++totals.repeat_means[split.repeat];
      for (std::size_t k = 0; k < clusterings_.size(); ++k) {
        totals.cluster_sums[k][clusterings_[k].cluster_by_sample[i]] += weight;
      }
    }
  }
  if (is_class_random_) {
    const Index class_count = clusterings_[0].weights.n_elem;
    totals.rank_2_confusion =
        arma::sp_mat(true, arma::umat(confusion_locations.data(), 2, confusion_weights.size()),
                     arma::vec(confusion_weights), class_count, class_count);
  }
  totals.repeat_means /= probe_counts_;
  totals.mean = arma::mean(totals.repeat_means);
  return totals;
}

OutcomeTotals SamplingDesign::sum_outcomes(const std::vector<Repeat>& repeats) const {
  IndexList predicted;
  IndexList ranks;
  for (const Repeat& repeat : repeats) {
    for (const SplitResult& fold : repeat.folds) {
      predicted.append_range(fold.record.arrays.get(record_arrays::kPredictedClasses));
      ranks.append_range(fold.record.arrays.get(record_arrays::kRanks));
    }
  }
  return sum_outcomes(predicted, ranks);
}

double SamplingDesign::compute_competition_factor(const OutcomeTotals& totals) const {
  constexpr double kMaxFactor = 4;
  const arma::vec residuals = totals.cluster_sums[0] - totals.mean * clusterings_[0].weights;
  const double sum_of_squares = arma::dot(residuals, residuals);
  if (sum_of_squares < 1e-20) return 1;
  return std::clamp(
      1 + estimate_class_competition(totals.rank_2_confusion, residuals) / sum_of_squares, 1.0,
      kMaxFactor);
}

Variance SamplingDesign::estimate_variance(const OutcomeTotals& totals) const {
  Variance total;
  for (std::size_t k = 0; k < clusterings_.size(); ++k) {
    const Clustering& clustering = clusterings_[k];
    const arma::vec residuals = totals.cluster_sums[k] - totals.mean * clustering.weights;
    Variance component{clustering.variance_inflation *
                           arma::accu(arma::square(residuals) / (1 - clustering.weights)),
                       std::max(clustering.compute_effective_count() - 1, 1.0)};
    if (k == 0 && is_class_random_)
      component.value += estimate_class_competition(totals.rank_2_confusion, residuals);
    total = k == 0 ? component : total + component;
  }
  const auto repeats = static_cast<double>(split_set_.repeat_count);
  return repeats > 1 ? total + Variance{arma::var(totals.repeat_means) / repeats, repeats - 1}
                     : total;
}

Interval SamplingDesign::compute_interval(const OutcomeTotals& totals, double alpha) const {
  if (clusterings_[0].count_tested_clusters() < 2) return {0, 1};
  return compute_accuracy_interval(totals.mean, estimate_variance(totals), max_sample_size_, alpha);
}

PairedTest SamplingDesign::test_difference(const OutcomeTotals& first,
                                           const OutcomeTotals& second) const {
  if (clusterings_[0].count_tested_clusters() < 2) return {0, 1};
  const OutcomeTotals difference = first - second;
  return test_mean_difference(difference, estimate_variance(difference));
}

std::string SamplingDesign::format_variance_sources() const {
  std::vector<std::string> names;
  for (const Clustering& clustering : clusterings_) names.push_back(clustering.name);
  if (split_set_.repeat_count > 1) names.emplace_back("repeats");
  return join(names, " and ");
}

}  // namespace facelab
