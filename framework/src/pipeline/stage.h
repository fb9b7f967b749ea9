#pragma once

#include "pipeline/plugin_traits.h"
#include "pipeline/training_data.h"

namespace facelab {

/// A chain of fitted steps, with the training samples and the gallery after them. Immutable.
class Stage {
 public:
  /// With no steps. `gallery` is null if the training samples are enrolled.
  Stage(TrainingDataPtr train, TrainingDataPtr gallery)
      : train_(std::move(train)), gallery_(std::move(gallery)) {}

  const TrainingDataPtr& train() const { return train_; }
  bool has_gallery() const { return gallery_ != nullptr; }
  const TrainingDataPtr& enrolled() const { return has_gallery() ? gallery_ : train_; }

  /// Returns this stage followed by `step`, which is fitted to the training samples alone.
  std::shared_ptr<const Stage> fit_step(const PluginInstance& step, const Random& random) const;

  /// Applies the steps to other samples.
  Batch transform(Batch batch) const;

  /// The indices of the input features that the steps have selected. Empty if no step selects, or
  /// if an earlier step had mixed the features.
  const arma::uvec& selected_features() const { return selected_features_; }

 private:
  using Transform = std::function<Batch(const Batch&)>;

  struct FittedStep {
    Transform transform;
    Batch train;  ///< The transformed training samples.
    arma::uvec selected_features{};
  };

  FittedStep fit_preprocessor(const PluginInstance& step) const;
  FittedStep fit_method(const PluginInstance& step, const Random& random) const;

  TrainingDataPtr train_;
  TrainingDataPtr gallery_;
  std::vector<Transform> transforms_;
  arma::uvec selected_features_;
  bool mixes_features_ = false;
};

using StagePtr = std::shared_ptr<const Stage>;

}  // namespace facelab
