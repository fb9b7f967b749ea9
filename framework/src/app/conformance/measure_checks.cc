#include "app/conformance/measure_checks.h"

#include <cmath>
#include <future>

namespace facelab {
namespace {

constexpr Index kToyMeasureProbeCount = 240;

/// Returns the output of a classifier that is right more often as `separation` grows. The scores
/// are probabilities.
Measure::Input make_toy_predictions(Index class_count, double separation) {
  Measure::Input input{.true_classes = arma::uvec(kToyMeasureProbeCount),
                       .predicted_classes = {},
                       .scores = Random(1).normal(class_count, kToyMeasureProbeCount),
                       .class_count = class_count};
  for (Index j = 0; j < kToyMeasureProbeCount; ++j)
    input.scores(input.true_classes[j] = j % class_count, j) += separation;
  input.scores = arma::normalise(arma::exp(input.scores), 1);
  input.predicted_classes = arma::index_max(input.scores, 0).t();
  if (class_count == 2) input.positive_class = 1;
  return input;
}

Measure::Input select_toy_probes(Measure::Input input, const arma::uvec& probes) {
  input.true_classes = input.true_classes(probes).eval();
  input.predicted_classes = input.predicted_classes(probes).eval();
  input.scores = input.scores.cols(probes).eval();
  return input;
}

/// Returns NaN if the measure declines.
double evaluate_toy_input(const Measure& measure, Measure::Input input) {
  if (!measure.needs_scores) input.scores.reset();
  try {
    return measure.compute(input);
  } catch (const Declined&) {
    return NAN;
  }
}

void expect_equal_values(double first, double second) {
  constexpr double kTolerance = 1e-9;
  if (!(std::abs(first - second) <= kTolerance * (1 + std::abs(first))))
    fail("it gave {} and then {}", first, second);
}

using MeasureAttempt = std::function<void(const Measure::Input& input, double value)>;

/// Calls `attempt` for each ordinary input on which `measure` has a value. Fails if there is none.
void try_each_input(const Measure& measure, const MeasureAttempt& attempt) {
  bool has_value = false;
  for (const Index class_count : {2, 5}) {
    const Measure::Input input = make_toy_predictions(class_count, 1);
    try {
      const double value = evaluate_toy_input(measure, input);
      if (std::isnan(value)) continue;
      has_value = true;
      attempt(input, value);
    } catch (const std::exception& error) {
      fail("with {} classes: {}", class_count, error.what());
    }
  }
  if (!has_value) fail("it has no value for 2 or for 5 classes");
}

}  // namespace

std::vector<Check> list_measure_checks(const LoadedPlugin& plugin) {
  const Measure& measure = std::get<Measure>(plugin.role);
  std::vector<Check> checks;
  const auto add = [&](const char* claim, const char* remedy, const MeasureAttempt& attempt) {
    checks.push_back({claim, remedy, [&measure, attempt] { try_each_input(measure, attempt); }});
  };
  add("gives a finite number within its range",
      "return one number, or NaN where the measure is undefined, and declare a range that contains "
      "it.",
      [&measure](const Measure::Input& /*input*/, double value) {
        if (!std::isfinite(value) || value < measure.minimum || value > measure.maximum)
          fail("it gave {}, and its range is [{}, {}]", value, measure.minimum, measure.maximum);
      });
  add("is deterministic and thread-safe",
      "draw no random numbers, and keep no state between calls.",
      [&measure](const Measure::Input& input, double value) {
        std::array<std::future<double>, 4> values;
        for (std::future<double>& other : values)
          other = std::async(std::launch::async, evaluate_toy_input, std::cref(measure), input);
        for (std::future<double>& other : values) expect_equal_values(value, other.get());
      });
  add("does not depend on the order of the probes",
      "use the probes as a set; sort them if their order matters.",
      [&measure](const Measure::Input& input, double value) {
        expect_equal_values(
            value,
            evaluate_toy_input(
                measure, select_toy_probes(input, Random(2).permutation(kToyMeasureProbeCount))));
      });
  add("does not grow with the number of probes",
      "return a mean or a ratio, not a sum or a count; its interval is computed from halves of the "
      "probes.",
      [&measure](const Measure::Input& input, double value) {
        const arma::uvec probes = arma::regspace<arma::uvec>(0, kToyMeasureProbeCount - 1);
        const double doubled =
            evaluate_toy_input(measure, select_toy_probes(input, arma::join_cols(probes, probes)));
        if (std::abs(doubled - value) > 0.25 * std::abs(value))
          fail("it gave {}, and {} with every probe twice", value, doubled);
      });
  add("has a value where a class has no probe",
      "take the classes from the columns of the scores, as with scikit-learn's "
      "labels=range(scores.shape[1]). Otherwise it has no interval or test with 10 or more "
      "classes.",
      [&measure](const Measure::Input& input, double /*value*/) {
        if (input.class_count > 2 &&
            std::isnan(evaluate_toy_input(
                measure, select_toy_probes(input, arma::find(input.true_classes != 1)))))
          fail("it has none");
      });
  add("prefers a good classifier to one that is worse than chance",
      "set higher_is_better to the opposite value.",
      [&measure](const Measure::Input& input, double /*value*/) {
        const double good = evaluate_toy_input(measure, make_toy_predictions(input.class_count, 5));
        const double bad = evaluate_toy_input(measure, make_toy_predictions(input.class_count, -2));
        if (measure.higher_is_better ? good < bad : good > bad) {
          fail(
              "it gave {:.3g} for the good one and {:.3g} for the other, but declares that {} is "
              "better",
              good, bad, measure.higher_is_better ? "higher" : "lower");
        }
      });
  return checks;
}

}  // namespace facelab
