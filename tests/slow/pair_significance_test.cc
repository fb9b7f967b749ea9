// Monte Carlo estimates of the type I error rate and power of the paired test on pairs, and of the
// coverage of the confidence interval. FACELAB_SIMULATIONS=3000 gives the table of
// docs/statistics.md.

#include <ranges>

#include "common/matrix_conversions.h"
#include "experiment/protocol/protocol.h"
#include "facelab/parallel.h"
#include "pipeline/training_data.h"
#include "report/analysis/pair_decisions.h"
#include "report/analysis/pair_significance.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

struct PairScenario {
  std::string name;
  double min_power;  ///< That of docs/statistics.md, less a margin for Monte Carlo error.
  Index identity_count;
  Index samples_per_identity;
  std::map<std::string, std::string, std::less<>> settings;
  double separation;               ///< The standard deviation of the identities' means.
  double mean_scale;               ///< Under the alternative, scales the second pipeline's means.
  bool is_fitted = false;          ///< Whitens the within-class scatter of the training folds.
  bool shares_identities = false;  ///< The pairs are shuffled among the folds.
};

SplitSet draw_split_set(const PairScenario& scenario, const DatasetMetadata& metadata,
                        Random random) {
  Settings settings{scenario.settings, {}, {}};
  settings.scalars.emplace("repeats", "1");
  if (settings.scalars.contains("test_folds"))
    settings.maps["test_folds"] = {{"", split(settings.scalars["test_folds"], '|')}};
  SplitSet split_set = find_protocol("pairs")->split({metadata, Label(), settings, random})[0];
  for (Index i = 0; scenario.shares_identities && i < split_set.pair_folds[0].size(); ++i) {
    for (PairList& pairs : split_set.pair_folds) {
      PairList& other = split_set.pair_folds[random.uniform_index(split_set.pair_folds.size())];
      std::swap(pairs.references[i], other.references[i]);
      std::swap(pairs.probes[i], other.probes[i]);
    }
  }
  return split_set;
}

/// Scores the pairs by the Euclidean distance in `x`, and decides them as the report does.
std::vector<bool> verify_pairs(const arma::mat& x, const DatasetMetadata& metadata,
                               const SplitSet& split_set, bool is_fitted) {
  std::vector<Repeat> repeats(split_set.repeat_count);
  for (const Split& split : split_set.splits) {
    arma::mat whitening = arma::eye(x.n_rows, x.n_rows);
    if (is_fitted) {
      const arma::uvec train = to_uvec(split.train);
      const LabelEncoder encoder(metadata.labels(train), {});
      const TrainingSet training(x.cols(train), encoder.labels, {.width = x.n_rows});
      const arma::mat within = training.within_class(training.samples());
      whitening = arma::chol(arma::inv_sympd(within * within.t()));
    }
    const auto score_folds = [&](const IndexList& folds) {
      arma::rowvec scores;
      for (const std::uint32_t fold : folds) {
        const PairList& pairs = split_set.get_pairs(split.repeat, fold);
        scores =
            arma::join_rows(scores, -squared_norms(whitening * (x.cols(to_uvec(pairs.references)) -
                                                                x.cols(to_uvec(pairs.probes)))));
      }
      return scores;
    };
    Record record;
    record.arrays.set(record_arrays::kPairScores, score_folds({split.fold}));
    record.arrays.set(record_arrays::kValidationScores,
                      score_folds(split_set.list_validation_folds(split, is_fitted)));
    repeats[split.repeat].folds.push_back({&split, record});
  }
  std::vector<bool> is_correct;
  for (Repeat& repeat : repeats) {
    decide_pairs(split_set, is_fitted, 0, repeat);
    for (const SplitResult& fold : repeat.folds) is_correct.append_range(fold.is_correct);
  }
  return is_correct;
}

/// The p-value of McNemar's test, which takes the pairs to be independent.
double compute_mcnemar_p_value(const std::vector<bool>& first, const std::vector<bool>& second) {
  double difference = 0;
  double discordant_count = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    difference += int{first[i]} - int{second[i]};
    discordant_count += first[i] != second[i] ? 1 : 0;
  }
  return std::erfc(std::abs(difference) / std::sqrt(2 * std::max(discordant_count, 1.0)));
}

struct PairSimulation {
  double accuracy;
  Interval interval;
  double null_p_value;
  double alternative_p_value;
  double mcnemar_null_p_value;
};

/// Two pipelines see independent, identically distributed features of new identities. Identities
/// differ in how much their samples vary, so some are harder than others.
PairSimulation simulate_pairs(const PairScenario& scenario, Random random) {
  constexpr Index kFeatureCount = 12;
  DatasetMetadata metadata;
  metadata.first_occurrences =
      make_index_range(0, scenario.identity_count * scenario.samples_per_identity);
  metadata.labels = metadata.first_occurrences / scenario.samples_per_identity;
  metadata.classes.resize(scenario.identity_count);
  const SplitSet split_set = draw_split_set(scenario, metadata, random.branch("pairs"));
  const auto simulate_pipeline = [&](double separation) {
    const arma::mat means = separation * random.normal(kFeatureCount, scenario.identity_count);
    const arma::rowvec deviations = arma::exp(0.25 * random.normal(1, scenario.identity_count));
    arma::mat x = random.normal(kFeatureCount, metadata.size());
    x.each_row() %= deviations.cols(metadata.labels);
    return verify_pairs(x + means.cols(metadata.labels), metadata, split_set, scenario.is_fitted);
  };
  const std::vector<bool> first = simulate_pipeline(scenario.separation);
  const std::vector<bool> second = simulate_pipeline(scenario.separation);
  const std::vector<bool> weaker = simulate_pipeline(scenario.separation * scenario.mean_scale);
  const PairSamplingDesign design(split_set, to_index_list(metadata.labels));
  const OutcomeTotals totals = design.sum_outcomes(first);
  return {totals.mean, design.compute_interval(totals, 0.05),
          design.test_difference(totals, design.sum_outcomes(second)).p_value,
          design.test_difference(totals, design.sum_outcomes(weaker)).p_value,
          compute_mcnemar_p_value(first, second)};
}

TEST_CASE(
    "In simulations of pairs, the test keeps its level and has power, and the interval covers") {
  const Index count = std::stoul(get_environment_variable("FACELAB_SIMULATIONS").value_or("1000"));
  const std::vector<PairScenario> scenarios = {
      {"1000 × 2", 45, 1000, 2, {}, 1, 0.9},
      {"1000 × 2, fitted", 40, 1000, 2, {}, 1, 0.9, true},
      {"1000 × 2, nearly all right", 75, 1000, 2, {}, 3.5, 0.8},
      {"40 × 10", 78, 40, 10, {}, 1, 0.7},
      {"40 × 10, fitted", 69, 40, 10, {}, 1, 0.7, true},
      {"40 × 10, identities in every fold", 85, 40, 10, {}, 1, 0.7, false, true},
      {"40 × 10, two folds", 55, 40, 10, {{"folds", "2"}}, 1, 0.7},
      {"40 × 10, five repeats of 5 folds",
       45,
       40,
       10,
       {{"folds", "5"}, {"repeats", "5"}, {"pairs_per_fold", "100"}},
       1,
       0.7},
      {"20 × 10, twenty repeats of 5 folds, fitted",
       70,
       20,
       10,
       {{"folds", "5"}, {"repeats", "20"}, {"pairs_per_fold", "100"}},
       1,
       0.5,
       true},
      {"60 × 4, three folds, fitted", 46, 60, 4, {{"folds", "3"}}, 1, 0.7, true},
      {"400 × 4, one tested fold, fitted", 64, 400, 4, {{"test_folds", "1"}}, 1, 0.7, true},
      {"8 × 10", 40, 8, 10, {}, 1, 0.4}};
  for (Index index = 0; const PairScenario& scenario : scenarios) {
    std::vector<PairSimulation> simulations(count);
    const Random random = Random(29).branch(index++);
    parallel_for(count,
                 [&](Index i) { simulations[i] = simulate_pairs(scenario, random.branch(i)); });
    const auto compute_percentage =
        [&](const std::function<double(const PairSimulation&)>& get_value) {
          return 100 *
                 std::ranges::fold_left(simulations | std::views::transform(get_value), 0.0,
                                        std::plus()) /
                 static_cast<double>(count);
        };
    const auto compute_rejection_rate = [&](double PairSimulation::* p_value) {
      return compute_percentage(
          [=](const PairSimulation& simulation) { return simulation.*p_value <= 0.05; });
    };
    const double accuracy = compute_percentage(&PairSimulation::accuracy);
    const double coverage = compute_percentage([&](const PairSimulation& simulation) {
      return simulation.interval.low <= accuracy / 100 &&
             accuracy / 100 <= simulation.interval.high;
    });
    const double type_1_error = compute_rejection_rate(&PairSimulation::null_p_value);
    const double power = compute_rejection_rate(&PairSimulation::alternative_p_value);
    fmt::print("| {} | {:.0f} | {:.1f} | {:.1f} | {:.0f} | {:.1f} |\n", scenario.name, accuracy,
               type_1_error, coverage, power,
               compute_rejection_rate(&PairSimulation::mcnemar_null_p_value));
    INFO(scenario.name);
    CHECK(type_1_error <= 7);
    CHECK(coverage >= 90);
    CHECK(power >= scenario.min_power);
  }
}

}  // namespace
}  // namespace facelab::test
