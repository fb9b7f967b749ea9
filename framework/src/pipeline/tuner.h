#pragma once

#include "measures/repeat.h"
#include "pipeline/inner_folds.h"

namespace facelab {

/// Returns the training samples with these dataset indices as they are to be validated on: with
/// test noise, for example. If null, they are used as the training set has them.
using Validation = std::function<Batch(const arma::uvec& sample_indices)>;

/// Selects the settings that `tune` lists or a method proposes, by their accuracy, or the measure
/// of `tune_by`, in a cross-validation inside the training set and the gallery. All pipelines share
/// the inner folds and their coordinates, so they must have the same steps.
class Tuner {
 public:
  /// The best candidate under one Validation.
  struct Selection {
    Candidate candidate;
    std::string note{};
    std::optional<std::string> decline_reason{};  ///< Set if no candidate can be fitted.
    Cost cost{};
  };

  /// Of one candidate, over the held-out samples or pairs so far.
  struct ValidationScore {
    Index correct_count = 0;
    std::optional<double> value{};  ///< Under `tune_by`: see compute_tuning_value().
    Repeat folds{};                 ///< What `value` is computed from, until then.
    std::optional<std::string> decline_reason{};
  };

  /// Adds the results of a fitted candidate to its score.
  using Objective = std::function<void(const FittedPipeline&, ValidationScore&)>;

  /// `get_origins` is called only if there is more than one candidate.
  Tuner(Fitter& fitter, std::function<Origins()> get_origins)
      : fitter_(fitter), get_origins_(std::move(get_origins)) {}

  /// Returns a selection for each of `validations`. Each candidate is fitted once in each fold, for
  /// all of them. Ties go to the earlier candidate.
  std::vector<Selection> select_candidates(const Pipeline& pipeline,
                                           const std::vector<Validation>& validations);

  /// Returns a selection for each of `objectives`, without inner folds: each candidate is fitted
  /// once, to the whole training set.
  std::vector<Selection> select_by_objectives(const Pipeline& pipeline,
                                              const std::vector<Objective>& objectives);

  /// Fits `selection` to the whole training set.
  FittedPipeline fit(const Selection& selection);

  /// Returns the inner folds, which the first call makes.
  std::deque<InnerFold>& get_folds(const Pipeline& pipeline);

 private:
  using ValidationScores = std::vector<ValidationScore>;

  std::vector<Candidate> list_candidates(const Pipeline& pipeline) const;

  /// The settings that the method of `listed` proposes after its steps, or else its own.
  std::vector<PluginInstance> list_proposals(const Candidate& listed) const;

  /// The results of each candidate under each validation or objective v, so far.
  struct Search {
    std::vector<Candidate> candidates;
    std::vector<ValidationScores> results;  // [v][candidate].
    std::vector<Cost> costs;                // [v].
  };

  /// Calls `evaluate` if there are several candidates, and selects among them `count` times.
  std::vector<Selection> run_search(const Pipeline& pipeline, std::size_t count,
                                    const std::function<void(Search&)>& evaluate);

  /// Fits each candidate with `fitter`, and calls add_results(fitted, v, its score under v).
  static void score_candidates(
      Fitter& fitter,
      const std::function<void(const FittedPipeline&, std::size_t, ValidationScore&)>& add_results,
      Search& search);

  void cross_validate(const Pipeline& pipeline, const std::vector<Validation>& validations,
                      Search& search);

  static Selection select_best(const Pipeline& pipeline, const std::vector<Candidate>& candidates,
                               const ValidationScores& results);

  Fitter& fitter_;
  std::function<Origins()> get_origins_;
  std::deque<InnerFold> folds_;
};

}  // namespace facelab
