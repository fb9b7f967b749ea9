#pragma once

#include "pipeline/fitted_method.h"
#include "pipeline/stage.h"

namespace facelab {

/// A pipeline from its first fitted step on, with a value for every parameter.
struct Candidate {
  std::vector<PluginInstance> steps{};
  PluginInstance method{};
  PluginInstance classifier{};

  /// With the settings that the experiment gives, which exclude those to be tuned.
  static Candidate from_pipeline(const Pipeline& pipeline);

  /// For fitting to part of the training set. See PluginInstance::clamps_dimensions.
  Candidate with_clamped_dimensions() const;
};

/// One pipeline fitted to one training set. Fitter makes it, and Probes::score() applies it.
struct FittedPipeline {
  Candidate candidate;
  StagePtr stage;                              ///< The fitted steps.
  std::shared_ptr<const FittedMethod> method;  ///< Null in a saved linear model.
  Index dimensions = 0;  ///< How many of the method's features are used; 0 if it makes none.
  std::shared_ptr<const TrainingSet> gallery;  ///< What the scorer was fitted to.
  Scorer scorer;
  arma::uvec classes;               ///< The dataset's class for each row of scores, ascending.
  std::vector<std::string> chosen;  ///< The selected hyperparameters, as `name=value`.
  std::vector<std::string> notes;
  Cost cost;

  /// Fits the classifier to the gallery's `features` (feature_count × gallery_size).
  void enroll_features(arma::mat features, LabelEncoder encoder, Random random);

  /// For a method that makes no features: takes its scorer, or fits the classifier to its samples.
  void enroll_samples(Random random);

  /// Calls the scorer and checks its result. `probes` are in the coordinates of `gallery`. Without
  /// `needs_verification`, Scorer::verify is not called.
  Scores score(const ProbeBatch& probes, bool needs_verification) const;

  /// The same for the method's `features` of the probes, of which `dimensions` rows are used.
  Scores score_features(const arma::mat& features, bool needs_verification) const;

 private:
  void fit_classifier(Random& random);
};

}  // namespace facelab
