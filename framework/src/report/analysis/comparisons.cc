#include "report/analysis/comparisons.h"

#include <algorithm>
#include <cmath>

#include "report/analysis/bootstrap.h"
#include "report/analysis/pair_significance.h"
#include "report/analysis/significance.h"

namespace facelab {
namespace {

/// With more pipelines, only the pairs that include the leader are tested.
constexpr std::size_t kMaxPipelineCountForAllPairs = 30;

/// Returns the statistics from which `design` computes intervals and tests.
OutcomeTotals compute_statistics(const SamplingDesign& design, const std::vector<Repeat>& repeats) {
  return design.sum_outcomes(repeats);
}

OutcomeTotals compute_statistics(const PairSamplingDesign& design,
                                 const std::vector<Repeat>& repeats) {
  std::vector<bool> is_correct;
  for (const Repeat& repeat : repeats) {
    for (const SplitResult& fold : repeat.folds) is_correct.append_range(fold.is_correct);
  }
  return design.sum_outcomes(is_correct);
}

BootstrapReplicates compute_statistics(const BootstrapDesign& design,
                                       const std::vector<Repeat>& repeats) {
  return design.resample(repeats);
}

/// Returns call(design), for the design that tests the measure with index `measure`.
template <class Call>
auto call_with_design(const Results& results, std::uint32_t split_set, std::size_t measure,
                      const Call& call) {
  const SplitSet& splits = results.manifest().split_sets[split_set];
  const DatasetInfo& dataset = results.get_dataset(split_set);
  if (measure != kAccuracyIndex)
    return call(BootstrapDesign(splits, dataset, results.measures()[measure]));
  return splits.has_pairs() ? call(PairSamplingDesign(splits, dataset.labels))
                            : call(SamplingDesign(splits, dataset.labels));
}

std::string format_test_name(std::size_t measure, const std::string& variance_sources) {
  return (measure == kAccuracyIndex ? "t-test over " : "bootstrap test over ") + variance_sources;
}

arma::ivec count_correct_by_split(const std::vector<Repeat>& repeats) {
  std::vector<arma::sword> counts;
  for (const Repeat& repeat : repeats) {
    for (const SplitResult& fold : repeat.folds)
      counts.push_back(std::ranges::count(fold.is_correct, true));
  }
  return arma::conv_to<arma::ivec>::from(counts);
}

/// Sets the wins and losses of `pair`. If `same_split_repeats` repeats have the same splits and
/// equal results, they are counted once.
void count_wins(arma::imat differences, Index same_split_repeats, Comparison& pair) {
  differences.reshape(differences.n_elem / same_split_repeats, same_split_repeats);
  if (arma::imat(differences.each_col() - differences.col(0)).is_zero())
    differences = differences.col(0).eval();
  pair.wins = arma::accu(differences > 0);
  pair.losses = arma::accu(differences < 0);
}

void set_adjusted_p_values(std::vector<Comparison*> pairs, std::size_t family_size,
                           double Comparison::* field) {
  std::erase_if(pairs, [](const Comparison* pair) { return std::isnan(pair->test.p_value); });
  std::vector<double> p_values;
  for (const Comparison* pair : pairs) p_values.push_back(pair->test.p_value);
  const std::vector<double> adjusted = adjust_p_values_holm(p_values, family_size);
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i]->*field = adjusted[i];
}

/// Compares the pipelines of one condition in one measure.
class PipelineComparer {
 public:
  PipelineComparer(const Results& results, TestCondition condition, std::size_t measure,
                   Summaries& summaries)
      : results_(results), summaries_(summaries), result_{condition, measure} {}

  template <class Design>
  PairwiseComparison compare(const Design& design, std::optional<std::uint32_t> reference) {
    const auto [split_set, noise] = result_.condition;
    result_.test_name = format_test_name(result_.measure, design.format_variance_sources());
    result_.interval_name =
        design.format_interval_name() + " over " + design.format_variance_sources();
    IndexList pipelines;
    std::vector<decltype(compute_statistics(design, {}))> totals;
    std::vector<arma::ivec> correct_counts;
    for (std::uint32_t i = 0; i < results_.manifest().pipelines.size(); ++i) {
      if (get_summary(i).status != Status::kOk || std::isnan(get_mean(i))) continue;
      const std::vector<Repeat> repeats = results_.load_repeats({split_set, noise, i});
      pipelines.push_back(i);
      totals.push_back(compute_statistics(design, repeats));
      if (result_.measure == kAccuracyIndex)
        correct_counts.push_back(count_correct_by_split(repeats));
      result_.intervals.emplace_back(
          i, design.compute_interval(totals.back(), results_.manifest().report.alpha));
    }
    const auto leader = reference ? std::ranges::find(pipelines, *reference)
                                  : std::ranges::max_element(pipelines, {}, [&](std::uint32_t i) {
                                      return get_sort_key(i);
                                    });
    if (leader == pipelines.end()) return result_;
    result_.leader = *leader;

    const bool tests_all_pairs = !reference && pipelines.size() <= kMaxPipelineCountForAllPairs;
    const Index same_split_repeats = results_.is_resampled(split_set)
                                         ? 1
                                         : results_.manifest().split_sets[split_set].repeat_count;
    for (std::size_t a = 0; a < pipelines.size(); ++a) {
      if (!tests_all_pairs && pipelines[a] != *leader) continue;
      for (std::size_t b = tests_all_pairs ? a + 1 : 0; b < pipelines.size(); ++b) {
        if (a == b) continue;
        Comparison& pair = result_.comparisons.emplace_back(
            pipelines[a], pipelines[b], get_mean(pipelines[a]) - get_mean(pipelines[b]));
        pair.test = design.test_difference(totals[a], totals[b]);
        if (result_.measure == kAccuracyIndex)
          count_wins(correct_counts[a] - correct_counts[b], same_split_repeats, pair);
      }
    }
    const std::size_t other_count = pipelines.size() - 1;
    adjust_tests(*leader, reference ? other_count : pipelines.size() * other_count / 2,
                 other_count);
    return result_;
  }

 private:
  Summary& get_summary(std::uint32_t pipeline) const {
    return summaries_[results_.get_cell_index(
        {result_.condition.split_set, result_.condition.noise, pipeline})];
  }

  double get_mean(std::uint32_t pipeline) const {
    return get_summary(pipeline).estimates[result_.measure].mean;
  }

  double get_sort_key(std::uint32_t pipeline) const {
    const bool is_lower_better = results_.measures()[result_.measure].direction ==
                                 MeasureDefinition::Direction::kLowerIsBetter;
    return is_lower_better ? -get_mean(pipeline) : get_mean(pipeline);
  }

  /// Applies Holm's correction, and sets Summary::leader_tests.
  void adjust_tests(std::uint32_t leader, std::size_t pair_count, std::size_t leader_pair_count) {
    std::vector<Comparison*> all_pairs;
    std::vector<Comparison*> leader_pairs;
    for (Comparison& pair : result_.comparisons) {
      all_pairs.push_back(&pair);
      if (pair.first == leader || pair.second == leader) leader_pairs.push_back(&pair);
    }
    set_adjusted_p_values(all_pairs, pair_count, &Comparison::p_holm);
    set_adjusted_p_values(leader_pairs, leader_pair_count, &Comparison::p_holm_leader);
    for (const Comparison* pair : leader_pairs) {
      using enum LeaderTest::Outcome;
      if (std::isnan(pair->test.p_value)) continue;
      const std::uint32_t other = pair->first == leader ? pair->second : pair->first;
      const bool is_significant = pair->p_holm_leader <= results_.manifest().report.alpha;
      const LeaderTest test{!is_significant                              ? kTied
                            : get_sort_key(other) > get_sort_key(leader) ? kBetter
                                                                         : kWorse,
                            result_.test_name};
      get_summary(other).leader_tests[result_.measure] = test;
      if (result_.measure == kAccuracyIndex) get_summary(other).leader_tests[kErrorIndex] = test;
    }
  }

  const Results& results_;
  Summaries& summaries_;
  PairwiseComparison result_;
};

}  // namespace

std::vector<std::size_t> list_tested_measures(const Results& results) {
  std::vector measures = {kAccuracyIndex};
  for (const std::string& name : results.manifest().report.measures) {
    const std::size_t measure = results.measures().find_index(name);
    if (measure > kErrorIndex &&
        results.measures()[measure].unit != MeasureDefinition::Unit::kCount &&
        !std::ranges::contains(measures, measure))
      measures.push_back(measure);
  }
  return measures;
}

Interval estimate_accuracy_interval(const Results& results, std::uint32_t split_set,
                                    const std::vector<Repeat>& repeats) {
  return call_with_design(results, split_set, kAccuracyIndex, [&](const auto& design) {
    return design.compute_interval(compute_statistics(design, repeats),
                                   results.manifest().report.alpha);
  });
}

std::pair<PairedTest, std::string> test_repeats(const Results& results, std::uint32_t split_set,
                                                std::size_t measure,
                                                const std::vector<Repeat>& first,
                                                const std::vector<Repeat>& second) {
  return call_with_design(results, split_set, measure, [&](const auto& design) {
    return std::pair(design.test_difference(compute_statistics(design, first),
                                            compute_statistics(design, second)),
                     format_test_name(measure, design.format_variance_sources()));
  });
}

std::vector<PairwiseComparison> compare_pipelines(const Results& results, TestCondition condition,
                                                  std::optional<std::uint32_t> reference,
                                                  Summaries& summaries) {
  const SplitSet& split_set = results.manifest().split_sets[condition.split_set];
  std::vector<PairwiseComparison> comparisons;
  for (const std::size_t measure : list_tested_measures(results)) {
    if (split_set.splits.empty() || !results.measures()[measure].applies_to(split_set.has_pairs()))
      continue;
    comparisons.push_back(
        call_with_design(results, condition.split_set, measure, [&](const auto& design) {
          return PipelineComparer(results, condition, measure, summaries)
              .compare(design, reference);
        }));
  }
  return comparisons;
}

}  // namespace facelab
