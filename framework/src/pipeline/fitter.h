#pragma once

#include <deque>
#include <map>

#include "pipeline/fitted_pipeline.h"

namespace facelab {

/// Equal for candidates that one fit of the method serves. Sorting by it groups the candidates that
/// have the same fitted steps.
std::vector<Key> compute_fit_key(const Candidate& candidate);

/// The random stream that the models of one split are fitted with.
Random make_fitting_stream(std::uint64_t seed, std::uint32_t repeat, std::uint32_t fold);

/// Fits candidates to one training set, and shares what they have in common: the fitted steps, the
/// coordinates and the models. It never sees a test sample. Not thread-safe.
class Fitter {
 public:
  /// The samples have been through the fixed steps. `gallery` is null if the training samples are
  /// enrolled.
  Fitter(TrainingDataPtr train, TrainingDataPtr gallery, Random random);

  FittedPipeline fit(const Candidate& candidate);

  /// The samples before any fitted step.
  const Stage& initial_stage() const { return *initial_stage_; }

  /// The training set that the candidate's method is fitted to.
  std::shared_ptr<const Coordinates> get_coordinates(const Candidate& candidate);

  /// Frees the latest model, which is otherwise kept for the next candidate.
  void release_model() { latest_method_.reset(); }

  const Random& random() const { return random_; }

 private:
  /// The stage after `steps`. The stages along the latest chain of steps are cached.
  StagePtr fit_steps(std::span<const PluginInstance> steps);
  std::shared_ptr<const FittedMethod> fit_method(const Candidate& candidate, const Stage& stage);

  StagePtr initial_stage_;
  Random random_;
  std::deque<std::pair<Key, Lazy<StagePtr>>> stages_;
  std::map<std::pair<Key, const Coordinates*>, std::weak_ptr<const FittedMethod>> methods_;
  std::shared_ptr<const FittedMethod> latest_method_;
};

}  // namespace facelab
