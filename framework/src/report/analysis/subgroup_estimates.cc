#include "report/analysis/subgroup_estimates.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "measures/repeat_subset.h"
#include "report/analysis/pair_significance.h"

namespace facelab {
namespace {

struct SubgroupProbe {
  std::uint32_t repeat;
  ProbeIndex index;
  std::uint32_t sample;
  std::array<std::uint32_t, 2> clusters{};  // Equal if it has only one.
};

/// The probes of one subgroup, ordered by repeat and fold, with their clusters numbered from 0.
struct SubgroupDesign {
  std::vector<SubgroupProbe> probes;
  std::size_t cluster_count = 0;
  double variance_inflation = 1;
  bool has_pairs = false;
  std::size_t class_count = 0;

  auto split_by_repeat() const {
    return probes | std::views::chunk_by([](const SubgroupProbe& a, const SubgroupProbe& b) {
             return a.repeat == b.repeat;
           });
  }

  double count_repeats() const {
    return static_cast<double>(std::ranges::distance(split_by_repeat()));
  }

  /// The limit of the effective sample size, which further repeats do not raise.
  double count_independent_trials() const {
    if (has_pairs) return static_cast<double>(probes.size()) / count_repeats();
    if (variance_inflation > 1) return static_cast<double>(cluster_count);
    const std::set samples(std::from_range, probes | std::views::transform(&SubgroupProbe::sample));
    return static_cast<double>(samples.size());
  }
};

/// Sets the clusters of `probes`.
SubgroupDesign make_subgroup_design(std::vector<SubgroupProbe> probes, const SplitSet& split_set,
                                    const IndexList& labels, const std::vector<Repeat>& repeats) {
  const auto get_group = [&](std::uint32_t sample) {
    return labels.size() + (split_set.groups.empty() ? sample : split_set.groups[sample]);
  };
  std::set<std::size_t> classes;
  std::set<std::size_t> groups;
  for (const SubgroupProbe& probe : probes) {
    classes.insert(labels[probe.sample]);
    groups.insert(get_group(probe.sample));
  }
  const bool is_class_random =
      split_set.has_pairs() || classes.size() >= kMinRandomEffectLevelCount;
  const bool is_group_random =
      !split_set.groups.empty() && groups.size() >= kMinRandomEffectLevelCount;
  std::map<std::size_t, std::uint32_t> cluster_indices;
  for (auto& [repeat, index, sample, clusters] : probes) {
    const PairList* pairs = repeats[repeat].folds[index.fold].decisions.pairs;
    const std::size_t first = is_class_random ? labels[sample] : get_group(sample);
    const std::size_t second = pairs != nullptr  ? labels[pairs->references[index.position]]
                               : is_group_random ? get_group(sample)
                                                 : first;
    clusters = {cluster_indices.try_emplace(first, cluster_indices.size()).first->second,
                cluster_indices.try_emplace(second, cluster_indices.size()).first->second};
    std::ranges::sort(clusters);
  }
  return {std::move(probes), cluster_indices.size(), is_class_random ? 1.0 : 2.0,
          split_set.has_pairs(), classes.size()};
}

/// Returns the interval of a mean over the repeats, from its variance between clusters.
Interval compute_subgroup_interval(const SubgroupDesign& design, const MeasureDefinition& measure,
                                   const Estimate& estimate, Variance variance, double alpha) {
  if (design.cluster_count < 2 || std::isnan(estimate.mean + variance.value)) return {};
  variance.value *= design.variance_inflation;
  if (const double count = design.count_repeats(); count > 1)
    variance = variance + Variance{std::pow(estimate.standard_deviation, 2) / count, count - 1};
  return compute_measure_interval(measure, estimate.mean, variance,
                                  design.count_independent_trials(), alpha);
}

/// `get_outcome` returns whether a probe counts in the numerator.
SubgroupEstimate estimate_proportion(const SubgroupDesign& design, const MeasureDefinition& measure,
                                     const std::function<bool(const SubgroupProbe&)>& get_outcome,
                                     double alpha) {
  if (design.probes.empty()) return {};
  std::vector<Fraction> proportions;
  for (const auto probes : design.split_by_repeat()) {
    proportions.push_back({static_cast<double>(std::ranges::count_if(probes, get_outcome)),
                           static_cast<double>(probes.size())});
  }
  const Estimate estimate = compute_estimate(proportions);

  arma::vec weights(design.cluster_count);
  arma::vec residuals(design.cluster_count);
  std::map<std::array<std::uint32_t, 2>, double> dyad_residuals;
  for (const auto probes : design.split_by_repeat()) {
    const double weight = 1 / static_cast<double>(proportions.size() * probes.size());
    for (const SubgroupProbe& probe : probes) {
      const double residual = weight * ((get_outcome(probe) ? 1 : 0) - estimate.mean);
      const bool has_two_clusters = probe.clusters[0] != probe.clusters[1];
      if (has_two_clusters) dyad_residuals[probe.clusters] += residual;
      for (const std::uint32_t cluster :
           std::span(probe.clusters).first(has_two_clusters ? 2 : 1)) {
        weights[cluster] += weight;
        residuals[cluster] += residual;
      }
    }
  }
  double dyad_sum = 0;
  for (const auto& [dyad, residual] : dyad_residuals) dyad_sum += residual * residual;
  Variance variance = estimate_dyadic_variance(residuals, weights, dyad_sum);
  // Classes crossed with groups have only the degrees of freedom of the fewer of the two.
  if (!design.has_pairs)
    variance.degrees_of_freedom = std::max(1 / arma::dot(weights, weights) - 1, 1.0);
  return {design.probes.size(), std::ranges::count_if(design.probes, get_outcome), estimate,
          compute_subgroup_interval(design, measure, estimate, variance, alpha)};
}

SubgroupEstimate estimate_by_jackknife(const SubgroupDesign& design,
                                       const MeasureDefinition& measure,
                                       std::span<RepeatSubsetter> subsetters,
                                       const DatasetInfo& dataset, double alpha) {
  constexpr std::size_t kMaxBlockCount = 20;
  const std::size_t block_count = std::min(design.cluster_count, kMaxBlockCount);
  SubgroupEstimate result{.trial_count = design.probes.size()};
  // A repeat without a value makes the mean NaN, as in a Summary.
  const auto evaluate_without_block = [&](std::optional<std::size_t> block) {
    std::vector<Fraction> values;
    for (const auto probes : design.split_by_repeat()) {
      std::vector<ProbeIndex> indices;
      for (const auto& [repeat, index, sample, clusters] : probes) {
        if (clusters[0] % block_count != block && clusters[1] % block_count != block)
          indices.push_back(index);
      }
      if (indices.empty()) continue;
      AccumulatorCache accumulators(subsetters[probes.front().repeat].select_probes(indices),
                                    dataset);
      const auto [value, notes] = measure.evaluate(accumulators);
      if (!block) result.notes.insert_range(notes);
      if (values.emplace_back(value).is_nan()) return Estimate();
    }
    return compute_estimate(values);
  };
  result.estimate = evaluate_without_block(std::nullopt);
  if (std::isnan(result.estimate.mean)) return result;
  arma::vec replicates(block_count);
  for (std::size_t block = 0; block < block_count; ++block)
    replicates[block] = evaluate_without_block(block).mean;
  const auto degrees_of_freedom = static_cast<double>(block_count - 1);
  // Such a threshold comes from impostor trials that no replicate omits. See RepeatSubsetter.
  const double threshold_inflation =
      measure.has_impostor_threshold && !design.has_pairs && dataset.classes.size() > 2 ? 2 : 1;
  result.interval = compute_subgroup_interval(
      design, measure, result.estimate,
      {threshold_inflation * degrees_of_freedom * arma::var(replicates, 1), degrees_of_freedom},
      alpha);
  return result;
}

}  // namespace

std::vector<std::vector<SubgroupEstimate>> estimate_subgroups(
    const SplitSet& split_set, const DatasetInfo& dataset, const std::vector<Repeat>& repeats,
    const Attribute& attribute, std::span<const MeasureDefinition> measures, double alpha) {
  std::vector<std::vector<SubgroupEstimate>> estimates(attribute.values.size());
  std::set<std::uint32_t> tested_classes;
  for (const Split& split : split_set.splits) {
    for (const std::uint32_t sample : split.test) tested_classes.insert(dataset.labels[sample]);
  }
  for (const MeasureDefinition& measure : measures) {
    const bool is_proportion = measure.list_outcomes != nullptr;
    std::vector<std::vector<SubgroupProbe>> probes_by_value(estimates.size());
    std::vector<std::vector<TrialOutcomes>> outcomes(repeats.size());  // By repeat and fold.
    std::vector<RepeatSubsetter> subsetters;
    for (std::uint32_t repeat = 0;
         measure.applies_to(split_set.has_pairs()) && repeat < repeats.size(); ++repeat) {
      if (!is_proportion) subsetters.emplace_back(repeats[repeat]);
      for (std::uint32_t fold = 0; fold < repeats[repeat].folds.size(); ++fold) {
        const SplitResult& result = repeats[repeat].folds[fold];
        if (is_proportion) outcomes[repeat].push_back(measure.list_outcomes(result));
        for (std::uint32_t i = 0; i < result.split->test.size(); ++i) {
          if (is_proportion && !outcomes[repeat][fold][i]) continue;
          const std::uint32_t sample = result.split->test[i];
          probes_by_value[attribute.value_indices[sample]].push_back({repeat, {fold, i}, sample});
        }
      }
    }
    const auto get_outcome = [&](const SubgroupProbe& probe) {
      return outcomes[probe.repeat][probe.index.fold][probe.index.position] == true;
    };
    for (std::size_t value = 0; value < estimates.size(); ++value) {
      const SubgroupDesign design = make_subgroup_design(std::move(probes_by_value[value]),
                                                         split_set, dataset.labels, repeats);
      if (measure.needs_every_class && design.class_count < tested_classes.size()) {
        estimates[value].push_back(
            {.trial_count = design.probes.size(),
             .notes = {measure.title + " has no value for a subgroup that lacks a class."}});
        continue;
      }
      estimates[value].push_back(
          is_proportion ? estimate_proportion(design, measure, get_outcome, alpha)
                        : estimate_by_jackknife(design, measure, subsetters, dataset, alpha));
    }
  }
  return estimates;
}

}  // namespace facelab
