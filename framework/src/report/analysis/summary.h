#pragma once

#include <map>
#include <set>

#include "measures/measures.h"
#include "report/analysis/choices.h"

namespace facelab {

/// The paired test of a cell against the leader of its condition: the report's `reference`, or else
/// the pipeline that is best in the measure.
struct LeaderTest {
  enum class Outcome { kTied, kBetter, kWorse };  ///< Of the cell, after Holm's correction.

  Outcome outcome;
  std::string name;  ///< As in `t-test over classes and repeats`.
};

/// The statistics of one cell over its repeats.
struct Summary {
  Status status = Status::kOk;  ///< The worst status of any repeat.
  std::string reason;
  std::size_t ok_repeat_count = 0;
  /// Indexed like the MeasureSet. The standard deviation is NaN if the repeats have the same splits
  /// and equal values.
  std::vector<Estimate> estimates;
  double standard_error = NAN;   ///< Of the accuracy on pairs: the mean of the repeats' values.
  double mean_dimensions = NAN;  ///< Over the repeats whose method extracts features.
  /// Indices into the MeasureSet, each with one of that measure's notes.
  std::set<std::pair<std::size_t, std::string>> notes;
  /// With `permutations`: (1 + k) / (1 + their number), if k of them are at least as accurate as
  /// the true labels or gave no result, and the mean accuracy of those that gave one.
  double permutation_p_value = NAN;
  double permuted_accuracy = NAN;
  Timings timings;  ///< The mean for one repeat.
  std::vector<ParameterChoices> choices;

  /// By index into the MeasureSet. A measure is absent if the cell was not tested in it, as the
  /// leader is not.
  std::map<std::size_t, LeaderTest> leader_tests;

  /// Whether the cell was tested in this measure, and does not differ significantly from the
  /// leader.
  bool is_tied_with_leader(std::size_t measure) const {
    return leader_tests.contains(measure) &&
           leader_tests.at(measure).outcome == LeaderTest::Outcome::kTied;
  }

  /// Whether get_spread() is `standard_error`, and not the standard deviation over repeats.
  bool has_standard_error(std::size_t measure) const {
    return !std::isnan(standard_error) && measure <= kErrorIndex;
  }
  /// What tables and error bars show next to the mean of the measure with index `measure`.
  double get_spread(std::size_t measure) const {
    return has_standard_error(measure) ? standard_error : estimates[measure].standard_deviation;
  }

  /// These include the shared work that training, or testing, requires.
  double total_train_seconds() const {
    return timings.train_seconds + timings.shared_seconds - timings.shared_test_seconds;
  }
  double total_test_seconds() const { return timings.test_seconds + timings.shared_test_seconds; }
};

/// Indexed by Results::get_cell_index().
using Summaries = std::vector<Summary>;

/// Unless `includes_all_measures` is set, Summary::estimates holds only the accuracy.
Summary summarize_cell(const Results& results, Cell cell, const std::vector<Repeat>& repeats,
                       bool includes_all_measures);

/// Returns `ok`, `skipped` or `failed`.
std::string get_status_name(Status status);
/// Appends the cell's notes on the measure with index `measure`, except those already in `notes`.
void append_notes(const Summary& summary, std::size_t measure, std::vector<std::string>& notes);

/// How a caption defines Summary::standard_error.
inline constexpr const char* kStandardErrorText =
    "standard error over the folds (their standard deviation over the square root of their number)";

/// Rounds half up, with a tolerance so that floating-point error cannot decide a
/// tie. Returns an empty string for NaN.
std::string format_decimals(double value, int decimal_count = 1);

}  // namespace facelab
