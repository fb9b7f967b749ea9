// Monte Carlo estimates of the coverage of the intervals of `report: {by}`.
// FACELAB_SIMULATIONS=3000 gives the figures of docs/statistics.md.

#include <numbers>

#include "common/matrix_conversions.h"
#include "experiment/measure_reader.h"
#include "experiment/protocol/protocol.h"
#include "facelab/parallel.h"
#include "report/analysis/pair_decisions.h"
#include "report/analysis/subgroup_estimates.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

/// The estimates of one subgroup. A true value that is absent is the mean over the simulations.
struct SubgroupSimulation {
  std::vector<SubgroupEstimate> estimates;
  std::map<std::string, double> true_values{};
};

double compute_normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// The subgroup has the samples whose `clusters` entry is a multiple of three.
std::vector<SubgroupEstimate> estimate_one_subgroup(const SplitSet& split_set,
                                                    const DatasetInfo& dataset,
                                                    const std::vector<Repeat>& repeats,
                                                    const IndexList& clusters,
                                                    const std::vector<std::string>& names) {
  Attribute attribute{"third", {"a", "b"}, {}};
  for (const std::uint32_t cluster : clusters)
    attribute.value_indices.push_back(cluster % 3 == 0 ? 0 : 1);
  Registry registry;
  std::vector<MeasureDefinition> measures;
  for (const std::string& name : names) {
    PluginSpec spec;
    spec.plugin = registry.find(Kind::kMeasure, name);
    measures.push_back(define_measure(name, spec.plugin != nullptr ? &spec : nullptr));
  }
  return estimate_subgroups(split_set, dataset, repeats, attribute, measures, 0.05)[0];
}

/// Scores have unit variance, of which identity effects explain 36% for genuine pairs and 50% for
/// impostor pairs. The true FMR and FNMR are those of new identities at the selected thresholds.
SubgroupSimulation simulate_pair_subgroup(Index identity_count, Index samples_per_identity,
                                          const std::vector<std::string>& names, Random random) {
  constexpr double kGenuineMean = 2.5;
  DatasetMetadata metadata;
  metadata.first_occurrences = make_index_range(0, identity_count * samples_per_identity);
  metadata.labels = metadata.first_occurrences / samples_per_identity;
  metadata.classes.resize(identity_count);
  const Settings settings{{{"repeats", "1"}, {"folds", "5"}, {"pairs_per_fold", "240"}}, {}, {}};
  Random pair_stream = random.branch("pairs");
  const SplitSet split_set =
      find_protocol("pairs")->split({metadata, Label(), settings, pair_stream})[0];
  DatasetInfo dataset;
  dataset.labels = to_index_list(metadata.labels);

  const arma::mat effects = random.normal(identity_count, 2);
  Repeat repeat;
  for (const Split& split : split_set.splits) {
    const PairList& pairs = split_set.get_pairs(0, split.fold);
    arma::vec scores = random.normal(pairs.size(), 1);
    for (Index i = 0; i < scores.n_elem; ++i) {
      const Index first = dataset.labels[pairs.references[i]];
      const Index second = dataset.labels[pairs.probes[i]];
      scores[i] = first == second ? kGenuineMean + 0.6 * effects(first, 0) + 0.8 * scores[i]
                                  : (effects(first, 1) + effects(second, 1)) / 2 +
                                        scores[i] / std::numbers::sqrt2;
    }
    Record record;
    record.arrays.set(record_arrays::kPairScores, scores);
    record.arrays.set(record_arrays::kEmbeddingCosines, arma::vec(scores / 10));
    repeat.folds.push_back({&split, record});
  }
  decide_pairs(split_set, false, 0, repeat);
  SubgroupSimulation simulation{
      estimate_one_subgroup(split_set, dataset, {repeat}, dataset.labels, names)};
  for (const SplitResult& fold : repeat.folds) {
    const double threshold = fold.decisions.clean_threshold;
    simulation.true_values["fmr"] += compute_normal_cdf(-threshold) / 5;
    simulation.true_values["fnmr"] += compute_normal_cdf(threshold - kGenuineMean) / 5;
  }
  return simulation;
}

/// `scores` is class_count × probe_count.
void add_verification_arrays(arma::mat scores, const arma::uvec& true_classes, Record& record) {
  const arma::uvec genuine = make_index_range(0, scores.n_cols) * scores.n_rows + true_classes;
  const arma::vec genuine_scores = scores(genuine);
  const arma::vec best_scores = arma::max(scores).t();
  const arma::uvec is_missed = genuine_scores < best_scores;
  record.arrays.set(record_arrays::kRanks, to_index_list(is_missed + 1));
  record.arrays.set(record_arrays::kPredictedScores, best_scores);
  record.arrays.set(record_arrays::kMissedScores, arma::vec(genuine_scores(arma::find(is_missed))));
  scores(genuine).fill(-arma::datum::inf);
  record.verification.impostor_count = scores.n_elem - scores.n_cols;
  for (const double score : arma::vec(arma::sort(genuine_scores, "descend")))
    record.verification.false_accepts.push_back(arma::accu(scores >= score));
}

/// Fits the nearest mean to three random holdout splits of Gaussian classes, whose samples come in
/// correlated groups of `group_size`. With two classes, their means are fixed.
SubgroupSimulation simulate_class_subgroup(Index class_count, Index groups_per_class,
                                           Index group_size, const std::vector<std::string>& names,
                                           Random random) {
  using namespace record_arrays;
  constexpr Index kFeatureCount = 12;
  const arma::uvec groups =
      make_index_range(0, class_count * groups_per_class * group_size) / group_size;
  const arma::uvec labels = groups / groups_per_class;
  const arma::mat means = class_count == 2
                              ? arma::mat(1.8 * arma::eye(kFeatureCount, 2))
                              : arma::mat(1.3 * random.normal(kFeatureCount, class_count));
  const arma::mat x = means.cols(labels) + random.normal(kFeatureCount, labels.n_elem) * 0.8 +
                      random.normal(kFeatureCount, groups.max() + 1).cols(groups) * 0.6;
  DatasetInfo dataset;
  dataset.labels = to_index_list(labels);
  dataset.classes.resize(class_count);
  SplitSet split_set{.groups = group_size > 1 ? to_index_list(groups) : IndexList()};
  split_set.splits.resize(3);
  std::vector<Repeat> repeats;
  for (Split& split : split_set.splits) {
    const arma::mat keys = random.normal(groups_per_class, class_count);
    const arma::uvec is_tested = arma::vectorise(keys.each_row() - arma::median(keys)) > 0;
    const arma::uvec test = arma::find(is_tested(groups));
    split.test = to_index_list(test);
    arma::mat scores(class_count, test.n_elem);
    for (Index k = 0; k < class_count; ++k) {
      const arma::vec mean =
          arma::mean(x.cols(arma::find(labels == k && is_tested(groups) == 0)), 1);
      scores.row(k) = -squared_norms(arma::mat(x.cols(test)).each_col() - mean);
    }
    const arma::uvec predicted = arma::index_max(scores).t();
    SplitResult result{&split, {}};
    add_verification_arrays(scores, labels(test), result.record);
    result.record.arrays.set(kPredictedClasses, to_index_list(predicted));
    if (class_count == 2) {
      result.record.arrays.set(kMarginClasses, IndexList{0});
      result.record.arrays.set(kMargins, arma::rowvec(scores.row(0) - scores.row(1)));
    }
    for (Index i = 0; i < test.n_elem; ++i)
      result.is_correct.push_back(predicted[i] == labels[test[i]]);
    repeats.push_back({.folds = {result}});
  }
  return {estimate_one_subgroup(split_set, dataset, repeats,
                                to_index_list(class_count == 2 ? groups : labels), names)};
}

void check_coverage(
    const std::string& scenario, const std::vector<std::string>& names,
    const std::function<SubgroupSimulation(const std::vector<std::string>&, Random)>& simulate) {
  const Index count = std::stoul(get_environment_variable("FACELAB_SIMULATIONS").value_or("300"));
  std::vector<SubgroupSimulation> simulations(count);
  const Random random = Random(30).branch(scenario);
  parallel_for(count, [&](Index i) { simulations[i] = simulate(names, random.branch(i)); });
  for (std::size_t k = 0; k < names.size(); ++k) {
    arma::vec means(count);
    for (Index i = 0; i < count; ++i) means[i] = simulations[i].estimates[k].estimate.mean;
    double covered_count = 0;
    double width_sum = 0;
    for (const auto& [estimates, true_values] : simulations) {
      const double true_value =
          true_values.contains(names[k]) ? true_values.at(names[k]) : arma::mean(means);
      const auto [low, high] = estimates[k].interval;
      covered_count += low <= true_value && true_value <= high ? 1 : 0;
      width_sum += high - low;
    }
    const double coverage = covered_count / static_cast<double>(count);
    // An exact normal interval has a relative width of 1.
    const double relative_width =
        width_sum / static_cast<double>(count) / (3.92 * arma::stddev(means));
    const std::string row = fmt::format("{}, {}: covers {:.1f}%, relative width {:.2f}", scenario,
                                        names[k], 100 * coverage, relative_width);
    fmt::print("{}\n", row);
    INFO(row);
    CHECK(coverage >= 0.9);
    CHECK(relative_width < 2.5);
  }
}

TEST_CASE("The intervals of a subgroup cover its true values in simulations") {
  const std::vector<std::string> pair_measures = {
      "accuracy", "fmr", "fnmr", "eer", "auc", "embedding_cosine", "tar_at_far_0.1"};
  check_coverage("pairs, 600 × 2", pair_measures, std::bind_front(simulate_pair_subgroup, 600, 2));
  check_coverage("pairs, 60 × 10", pair_measures, std::bind_front(simulate_pair_subgroup, 60, 10));
  const std::vector<std::string> binary_measures = {"accuracy", "balanced_accuracy", "macro_f1",
                                                    "auc", "eer"};
  check_coverage("2 × 150", binary_measures, std::bind_front(simulate_class_subgroup, 2, 150, 1));
  check_coverage("2 × 90 groups of 4", binary_measures,
                 std::bind_front(simulate_class_subgroup, 2, 90, 4));
  check_coverage("45 × 10", {"accuracy", "eer", "tar_at_far_0.01"},
                 std::bind_front(simulate_class_subgroup, 45, 10, 1));
}

}  // namespace
}  // namespace facelab::test
