#pragma once

// Error rates over all thresholds. docs/results.md defines the genuine and impostor trials.

#include "measures/accumulator.h"
#include "measures/statistics.h"

namespace facelab {

/// Returns ⌈1 / false_accept_rate⌉: with fewer impostor trials, one false accept exceeds the rate.
std::size_t count_required_impostors(double false_accept_rate);

/// Returns the positive class, if exactly two classes are enrolled and tested in `folds`. If a
/// protocol selects two classes from more, the later one is positive.
std::optional<std::uint32_t> find_positive_class(std::span<const SplitResult* const> folds,
                                                 const DatasetInfo& dataset);

/// Returns a sentence for captions.
std::string describe_positive_class(const DatasetInfo& dataset, std::size_t positive_class);

/// A ROC curve: the polyline through the counts of accepted trials as the threshold falls.
class RocCurve {
 public:
  /// Equal genuine and impostor scores give a diagonal segment. Neither list may be empty.
  RocCurve(std::vector<double> genuine_scores, std::vector<double> impostor_scores);
  /// From stored counts, in which an impostor score precedes an equal genuine score.
  explicit RocCurve(const VerificationCounts& verification);

  /// The highest true accept rate (TAR) of a threshold whose false accept rate (FAR) is at most
  /// `false_accept_rate`. NaN if there are too few impostor trials to resolve that rate.
  Fraction find_true_accept_rate(double false_accept_rate) const;
  /// The lowest and highest TAR on the polyline at this FAR. They differ at a vertical segment.
  Interval interpolate(double false_accept_rate) const;
  /// The FAR at which the polyline crosses FAR = 1 − TAR.
  double compute_equal_error_rate() const;
  /// The area under the polyline: P(genuine > impostor) + P(genuine = impostor) / 2.
  double compute_area() const;
  /// The FAR of each vertex, ascending.
  std::vector<double> list_false_accept_rates() const;

 private:
  struct Vertex {
    double false_accepts = 0;
    double true_accepts = 0;
  };

  double get_false_accept_rate(const Vertex& vertex) const {
    return vertex.false_accepts / vertices_.back().false_accepts;
  }

  std::vector<Vertex> vertices_{{}};  // From no trial accepted to all trials accepted.
};

/// Scores of different fitted models are not on one scale, so each fold has its own curve and the
/// measures are averaged. A mean fold size below this would bias a rate at one threshold.
inline constexpr std::size_t kMinProbesPerFold = 10;

/// The ROC curves of one repeat. For pairs, both lists have one curve for all the folds or, if each
/// fold has its own model, one for each; `rate_curves` is then empty if the folds are too small.
class RocCurves : public Accumulator {
 public:
  using Accumulator::Accumulator;

  /// Whether the folds are pooled depends on all of them, so finalize() builds the curves.
  void add(const SplitResult& result) override { folds_.push_back(&result); }
  void finalize() override;

  /// The mean over `rate_curves`; NaN if it is empty, or if any curve cannot resolve the rate.
  Fraction find_true_accept_rate(double false_accept_rate) const;
  double compute_equal_error_rate() const;
  double compute_area() const;

  /// Set if exactly two classes are enrolled and tested, whatever others the dataset has.
  std::optional<std::uint32_t> positive_class;
  /// For the EER and rates at a FAR. With two classes, the trials are the probes, pooled if the
  /// folds are too small or one lacks a class. With more, they are claimed identities, and there
  /// are no curves if the folds are too small.
  std::vector<RocCurve> rate_curves;
  /// For the AUC: each class against the rest or, of two, the positive class. The folds are pooled
  /// if one lacks a class. Empty if a class has no probes, or the records have no margins.
  std::vector<RocCurve> auc_curves;
  bool are_rates_pooled = false;
  bool is_auc_pooled = false;
  bool has_margins = false;  ///< Whether the first fold's record has them.

 private:
  std::vector<const SplitResult*> folds_;
};

/// The detection and identification rate (DIR) of one repeat, as a function of the false alarm
/// rate. A probe is accepted if its highest score exceeds a threshold.
class OpenSetCurve : public Accumulator {
 public:
  using Accumulator::Accumulator;

  void add(const SplitResult& result) override;
  void finalize() override;

  bool has_unenrolled_probes() const { return !unenrolled_scores_.empty(); }

  /// The fraction of enrolled probes that are accepted and correctly identified, at the lowest
  /// threshold that accepts at most `false_alarm_rate` of the unenrolled probes. NaN if there are
  /// too few of those to resolve that rate.
  Fraction find_identification_rate(double false_alarm_rate) const;

 private:
  // Both are descending after finalize().
  std::vector<double> unenrolled_scores_;
  std::vector<double> correct_scores_;
  std::size_t enrolled_probe_count_ = 0;
};

}  // namespace facelab
