#pragma once

#include "report/analysis/significance.h"
#include "report/analysis/summary.h"

namespace facelab {

/// The paired test between two pipelines.
struct Comparison {
  std::uint32_t first = 0;  ///< An index into Manifest::pipelines, as is `second`.
  std::uint32_t second = 0;
  double difference = 0;   ///< First minus second.
  std::size_t wins = 0;    ///< The number of splits on which the first is more accurate.
  std::size_t losses = 0;  ///< The number of splits on which the second is more accurate.
  PairedTest test{};
  double p_holm = NAN;         ///< Adjusted over all pairs or, with a reference, over its pairs.
  double p_holm_leader = NAN;  ///< Adjusted over the leader's pairs; NaN for any other pair.
};

/// The intervals and tests of one measure under one test condition, for the pipelines that have a
/// value in every repeat.
struct PairwiseComparison {
  TestCondition condition;
  std::size_t measure = kAccuracyIndex;
  std::string interval_name{};  ///< As in `Wilson over classes and repeats`.
  std::string test_name{};
  /// The reference pipeline, if there is one, or else the best.
  std::optional<std::uint32_t> leader{};
  std::vector<std::pair<std::uint32_t, Interval>> intervals{};  ///< By pipeline.
  std::vector<Comparison> comparisons{};
};

/// Returns the confidence interval for the accuracy of `repeats`, which are all ok, and are those
/// of the split set with index `split_set`.
Interval estimate_accuracy_interval(const Results& results, std::uint32_t split_set,
                                    const std::vector<Repeat>& repeats);

/// Returns the indices of accuracy, which also stands for the error, and of each other measure of
/// the report that depends on the probes.
std::vector<std::size_t> list_tested_measures(const Results& results);

/// Tests `first` minus `second`, which are ok and have the splits of the split set with index
/// `split_set`, in one of list_tested_measures(). Also returns the name of the test.
std::pair<PairedTest, std::string> test_repeats(const Results& results, std::uint32_t split_set,
                                                std::size_t measure,
                                                const std::vector<Repeat>& first,
                                                const std::vector<Repeat>& second);

/// Compares the pipelines with `reference` or, if that is unset, with each other, in each of
/// list_tested_measures(). Also sets Summary::leader_tests in `summaries`.
std::vector<PairwiseComparison> compare_pipelines(const Results& results, TestCondition condition,
                                                  std::optional<std::uint32_t> reference,
                                                  Summaries& summaries);

}  // namespace facelab
