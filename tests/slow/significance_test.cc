// Monte Carlo estimates of the type I error rate and power of the paired test, and of the coverage
// of the confidence interval. FACELAB_SIMULATIONS=3000 gives the table of docs/statistics.md.

#include "report/analysis/significance.h"
#include "common/matrix_conversions.h"
#include "experiment/protocol/protocol.h"
#include "facelab/parallel.h"
#include "measures/statistics.h"
#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

struct Scenario {
  std::string name;
  /// The power in docs/statistics.md, less a margin for Monte Carlo error. Where the baseline test
  /// keeps its level, this is at most about 8 points below the baseline's power.
  double min_power;
  Index class_count;
  Index samples_per_class;
  std::string protocol;
  std::map<std::string, std::string, std::less<>> settings;
  double separation;          ///< The standard deviation of the class means; 1 within a class.
  double mean_scale;          ///< Under the alternative, scales the second pipeline's class means.
  Index feature_count = 50;   ///< For each pipeline.
  bool shares_means = false;  ///< Both pipelines have the same class means.
  bool uses_lda = false;
  Index group_size = 1;             ///< The samples of one group share a random offset.
  bool are_groups_crossed = false;  ///< Groups are crossed with classes, rather than nested.
};

/// One pipeline's results, concatenated over the splits.
struct Predictions {
  IndexList predicted;
  IndexList ranks;
};

/// Classifies by the nearest class mean, after whitening the within-class scatter if `uses_lda`.
void classify_split(const arma::mat& x, const DatasetMetadata& metadata, const Split& split,
                    bool uses_lda, Predictions& predictions) {
  const arma::uvec train = to_uvec(split.list_training_samples(metadata.size()));
  const TrainingSet training(x.cols(train), metadata.labels(train), {.width = x.n_rows});
  arma::mat whitening = arma::eye(x.n_rows, x.n_rows);
  if (uses_lda) {
    const arma::mat within = training.within_class(training.samples());
    whitening = arma::chol(arma::inv_sympd(within * within.t()));
  }
  const arma::uvec test = to_uvec(split.test);
  const arma::mat distances =
      squared_distances(whitening * training.class_means(), whitening * x.cols(test));
  for (Index j = 0; j < test.n_elem; ++j) {
    predictions.predicted.push_back(distances.col(j).index_min());
    predictions.ranks.push_back(
        arma::accu(distances.col(j) <= distances(metadata.labels[test[j]], j)));
  }
}

/// The baseline of docs/statistics.md: a cluster-robust (CR1) t-test with no class competition
/// term, crossed groups, sign test bound or extra variance inflation for a single split.
double compute_baseline_p_value(const SplitSet& split_set, const DatasetMetadata& metadata,
                                const IndexList& a, const IndexList& b) {
  const bool clusters_by_class = metadata.classes.size() >= 10;
  arma::vec sums(metadata.size());
  arma::vec counts(metadata.size());
  arma::vec by_repeat(split_set.repeat_count);
  std::size_t probe = 0;
  for (const Split& split : split_set.splits) {
    for (const std::uint32_t i : split.test) {
      const Index cluster = clusters_by_class          ? metadata.labels[i]
                            : split_set.groups.empty() ? i
                                                       : split_set.groups[i];
      const double difference =
          (a[probe] == metadata.labels[i] ? 1 : 0) - (b[probe] == metadata.labels[i] ? 1 : 0);
      sums[cluster] += difference;
      ++counts[cluster];
      by_repeat[split.repeat] +=
          difference * split_set.repeat_count / static_cast<double>(a.size());
      ++probe;
    }
  }
  const double mean = arma::mean(by_repeat);
  const auto cluster_count = static_cast<double>(arma::accu(counts > 0));
  const double robust_variance =
      arma::accu(arma::square((sums - mean * counts) / arma::accu(counts))) * cluster_count /
      (cluster_count - 1);
  Variance variance{(clusters_by_class ? 1 : 2) * robust_variance, cluster_count - 1};
  if (split_set.repeat_count > 1)
    variance = variance + Variance{arma::var(by_repeat) / split_set.repeat_count,
                                   split_set.repeat_count - 1.0};
  return compute_t_test(mean, variance).p_value;
}

struct Simulation {
  double accuracy;
  Interval interval;
  double null_p_value;
  double alternative_p_value;
  double baseline_null_p_value;
  double baseline_alternative_p_value;
};

/// Simulates one dataset. Each pipeline sees half of the features, and under the null hypothesis
/// the halves are identically distributed. With ten or more classes, each dataset has new class
/// means.
Simulation simulate_dataset(const Scenario& scenario, Random random) {
  DatasetMetadata metadata;
  metadata.labels =
      arma::regspace<arma::uvec>(0, scenario.class_count * scenario.samples_per_class - 1) /
      scenario.samples_per_class;
  for (Index k = 0; k < scenario.class_count; ++k) metadata.classes.push_back(std::to_string(k));
  arma::uvec groups(metadata.size());
  for (Index i = 0; i < metadata.size(); ++i) {
    groups[i] =
        (scenario.are_groups_crossed ? i % scenario.samples_per_class : i) / scenario.group_size;
    metadata.sample_metadata.push_back({"", {{"group", std::to_string(groups[i])}}});
  }
  SplitSet split_set =
      find_protocol(scenario.protocol)
          ->split({metadata, {}, {scenario.settings, {}, {}}, random.branch("splits")})[0];
  split_set.groups = to_index_list(metadata.compute_group_indices(split_set.group_by));

  std::vector<Predictions> predictions;
  const auto add_predictions = [&](const arma::mat& x) {
    predictions.emplace_back();
    for (const Split& split : split_set.splits)
      classify_split(x, metadata, split, scenario.uses_lda, predictions.back());
  };
  const Random means_stream = random.branch("means");
  for (const bool is_second : {false, true}) {
    const arma::mat means = scenario.class_count >= 10
                                ? means_stream.branch(is_second && !scenario.shares_means ? 1 : 0)
                                      .normal(scenario.feature_count, scenario.class_count)
                                : Random(1).normal(scenario.feature_count, scenario.class_count);
    arma::mat noise = random.normal(scenario.feature_count, metadata.size());
    if (!split_set.groups.empty())
      noise =
          0.5 * noise + 0.87 * random.normal(scenario.feature_count, groups.max() + 1).cols(groups);
    add_predictions(noise + scenario.separation * means.cols(metadata.labels));
    if (is_second)
      add_predictions(noise +
                      scenario.mean_scale * scenario.separation * means.cols(metadata.labels));
  }
  const IndexList labels = to_index_list(metadata.labels);
  const SamplingDesign design(split_set, labels);
  const auto get_totals = [&](Index i) {
    return design.sum_outcomes(predictions[i].predicted, predictions[i].ranks);
  };
  const OutcomeTotals first = get_totals(0);
  return {first.mean,
          design.compute_interval(first, 0.05),
          design.test_difference(first, get_totals(1)).p_value,
          design.test_difference(first, get_totals(2)).p_value,
          compute_baseline_p_value(split_set, metadata, predictions[0].predicted,
                                   predictions[1].predicted),
          compute_baseline_p_value(split_set, metadata, predictions[0].predicted,
                                   predictions[2].predicted)};
}

std::vector<Scenario> list_scenarios() {
  using SettingTexts = decltype(Scenario::settings);
  const auto holdout = [](int size, int repeats = 10) {
    return SettingTexts{{"train_per_class", std::to_string(size)},
                        {"repeats", std::to_string(repeats)}};
  };
  const auto folds = [](bool by_group, int repeats = 1) {
    SettingTexts texts = {{"folds", "5"}, {"repeats", std::to_string(repeats)}};
    if (by_group) texts["group_by"] = "group";
    return texts;
  };
  return {
      {"40 × 10, 6", 0.97, 40, 10, "holdout", holdout(6), 0.6, 0.85},
      {"40 × 10, 2", 0.82, 40, 10, "holdout", holdout(2), 0.65, 0.9},
      {"15 × 11, 6, LDA", 0.74, 15, 11, "holdout", holdout(6), 0.9, 0.8, 30, false, true},
      {"38 × 40, 4", 0.93, 38, 40, "holdout", holdout(4), 0.55, 0.9},
      {"2 × 30, 20", 0.61, 2, 30, "holdout", holdout(20), 0.35, 0.5},
      {"3 × 60, 5", 0.92, 3, 60, "holdout", holdout(5), 0.4, 0.75},
      {"4 × 100, 80, LDA", 0.69, 4, 100, "holdout", holdout(80), 0.4, 0.75, 30, false, true},
      // No margin here: the power is only 8 points below the baseline's.
      {"40 × 10, 6, same means", 0.647, 40, 10, "holdout", holdout(6), 0.6, 0.93, 50, true},
      {"40 × 10, 2, same means", 0.805, 40, 10, "holdout", holdout(2), 0.65, 0.93, 50, true},
      {"38 × 40, 4, same means", 0.805, 38, 40, "holdout", holdout(4), 0.55, 0.96, 50, true},
      {"40 × 10, 6, ten features", 0.85, 40, 10, "holdout", holdout(6), 1.4, 0.8, 10},
      {"38 × 40, 4, ten features", 0.92, 38, 40, "holdout", holdout(4), 1.2, 0.8, 10},
      {"40 × 10, 5, nearly all right", 0.98, 40, 10, "holdout", holdout(5), 0.9, 0.8},
      {"3 × 60, 5, two repeats", 0.7, 3, 60, "holdout", holdout(5, 2), 0.4, 0.6},
      {"40 × 10, one split of 5", 0.98, 40, 10, "first", holdout(5, 1), 0.6, 0.8},
      {"2 × 30, one split of 20", 0.45, 2, 30, "first", holdout(20, 1), 0.45, 0.3},
      {"4 × 100, one split of 50", 0.79, 4, 100, "first", holdout(50, 1), 0.3, 0.7},
      // One split cannot show the variance due to its small training set, so the test assumes the
      // worst case, which is LDA's. Here that costs up to 20 points of the baseline's power.
      {"3 × 60, one split of 5", 0.785, 3, 60, "first", holdout(5, 1), 0.4, 0.5},
      {"2 × 300, one split of 3", 0.34, 2, 300, "first", holdout(3, 1), 0.4, 0.3},
      // Three training samples give no power at a valid level; the baseline's type I error is 35%.
      {"2 × 300, one split of 3, ten features", 0, 2, 300, "first", holdout(3, 1), 0.8, 0.3, 10},
      {"2 × 300, one split of 30, LDA", 0.86, 2, 300, "first", holdout(30, 1), 0.4, 0.5, 30, false,
       true},
      {"2 × 30, folds", 0.85, 2, 30, "k-fold", folds(false), 0.4, 0.4},
      // The classes do not differ, so there is no alternative to detect.
      {"2 × 400, folds of 40 people, class by chance", 0, 2, 400, "k-fold", folds(true), 0, 1, 10,
       false, false, 20},
      {"2 × 400, folds of 40 people", 0.25, 2, 400, "k-fold", folds(true), 1, 0.4, 10, false, false,
       20},
      {"2 × 100, three rounds of folds of 10 people", 0.15, 2, 100, "k-fold", folds(true, 3), 1.5,
       0.3, 10, false, false, 20},
      {"20 × 24, folds of 12 lights", 0.74, 20, 24, "k-fold", folds(true), 1.2, 0.7, 10, false,
       false, 2, true},
  };
}

TEST_CASE("On ORL, a difference that is consistent across splits is significant", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  workspace.run_with_report(read_bundled_experiment("orl-noise.yaml") + "report: {figures: times}");
  for (const Row& row : workspace.read_rows("out/comparisons.csv")) {
    if (std::abs(get_number(row, "accuracy_difference")) > 0.2)
      CHECK(get_number(row, "p_holm") < 0.05);
  }
  workspace.run_with_report(
      "datasets: orl\nprotocol: {holdout: {train_per_class: 2, repeats: 100}}\nmethods: [lda, "
      "{eigenfaces: {dimensions: 8}}]\nreport: {figures: times}");
  const Row pair = get_single_row(workspace.read_rows("out/comparisons.csv"));
  CHECK(get_number(pair, "p_value") < 0.001);
  CHECK(pair.at("wins") == "100");
}

TEST_CASE(
    "In simulations the paired test keeps its level and power, and intervals their coverage") {
  const Index simulation_count =
      std::stoul(get_environment_variable("FACELAB_SIMULATIONS").value_or("300"));
  // A short run allows for Monte Carlo error: two standard errors of a rate of 5%.
  const double tolerance = simulation_count >= 2000
                               ? 0
                               : 2 * std::sqrt(0.05 * 0.95 / static_cast<double>(simulation_count));
  for (const Scenario& scenario : list_scenarios()) {
    std::vector<Simulation> simulations(simulation_count);
    parallel_for(simulation_count, [&](Index i) {
      simulations[i] = simulate_dataset(scenario, Random(7).branch(scenario.name).branch(i));
    });
    const auto average = [&](const auto& get_value) {
      double sum = 0;
      for (const Simulation& simulation : simulations) sum += get_value(simulation);
      return sum / static_cast<double>(simulation_count);
    };
    const auto compute_rejection_rate = [&](double Simulation::* p) {
      return average([p](const Simulation& simulation) { return simulation.*p <= 0.05; });
    };
    const double true_accuracy =
        average([](const Simulation& simulation) { return simulation.accuracy; });
    const double coverage = average([&](const Simulation& simulation) {
      return simulation.interval.low <= true_accuracy && true_accuracy <= simulation.interval.high;
    });
    fmt::print("| {} | {:.0f} | {:.1f} | {:.1f} | {:.0f} | {:.1f} | {:.0f} |\n", scenario.name,
               100 * true_accuracy, 100 * compute_rejection_rate(&Simulation::null_p_value),
               100 * coverage, 100 * compute_rejection_rate(&Simulation::alternative_p_value),
               100 * compute_rejection_rate(&Simulation::baseline_null_p_value),
               100 * compute_rejection_rate(&Simulation::baseline_alternative_p_value));
    INFO(scenario.name);
    CHECK(compute_rejection_rate(&Simulation::null_p_value) <= 0.07 + tolerance);
    CHECK(coverage >= 0.9);
    CHECK(compute_rejection_rate(&Simulation::alternative_p_value) >=
          scenario.min_power - tolerance);
  }
}

TEST_CASE(
    "In simulations of the null hypothesis, Friedman's and Nemenyi's tests keep their level") {
  constexpr int kSimulationCount = 4000;
  for (const auto& [rows, columns] :
       {std::pair<Index, Index>(3, 3), {3, 6}, {5, 3}, {8, 5}, {20, 4}}) {
    Random random(rows);
    const double difference = compute_critical_difference(columns, rows, 0.05);
    int friedman_rejections = 0;
    int nemenyi_rejections = 0;
    for (int simulation = 0; simulation < kSimulationCount; ++simulation) {
      std::vector<std::vector<double>> values;
      for (Index i = 0; i < rows; ++i)
        values.push_back(arma::conv_to<std::vector<double>>::from(random.normal(columns, 1)));
      const FriedmanTest test = compute_friedman_test(values);
      friedman_rejections += test.p_value <= 0.05 ? 1 : 0;
      nemenyi_rejections +=
          std::ranges::max(test.mean_ranks) - std::ranges::min(test.mean_ranks) > difference ? 1
                                                                                             : 0;
    }
    INFO(rows << " datasets, " << columns << " methods");
    CHECK(std::max(friedman_rejections, nemenyi_rejections) <= 0.07 * kSimulationCount);
    if (rows == 20)
      CHECK(std::min(friedman_rejections, nemenyi_rejections) >= 0.03 * kSimulationCount);
  }
}

}  // namespace
}  // namespace facelab::test
