#pragma once

#include "pipeline/cost.h"
#include "pipeline/plugin_traits.h"

namespace facelab {

/// A method's model, shared by all its classifiers and all values of its `nested` parameter.
class FittedMethod {
 public:
  /// Fits `method` to the training set of `training_coordinates`, and checks the model. If
  /// `gallery` is null, the training samples are enrolled.
  FittedMethod(const PluginInstance& method,
               std::shared_ptr<const Coordinates> training_coordinates, const Batch* gallery,
               Random random);
  FittedMethod(const FittedMethod&) = delete;
  FittedMethod& operator=(const FittedMethod&) = delete;

  Method::Output output() const { return spec.role<Method>().output; }
  const TrainingSet& training() const { return coordinates->training(); }

  /// All the model's features of `probes`: feature_count × probes.size(). The model must be a
  /// Projection or an Embedding.
  arma::mat transform(const ProbeBatch& probes) const;
  arma::mat transform(const Batch& probes) const {
    return transform(ProjectedProbes(*coordinates, probes));
  }

  /// How many features `method` keeps. Its settings may differ from the fitted ones in `nested`.
  Index count_dimensions(const PluginInstance& method) const;

  /// The first `count` rows of `gallery_features`. All of them share its memory.
  arma::mat get_leading_features(Index count) const;

  const PluginSpec& spec;
  std::shared_ptr<const Coordinates> coordinates;
  Model model;
  arma::mat
      gallery_features;  ///< feature_count × gallery_size; empty unless output() is kFeatures.
  Cost cost;

 private:
  Model fit_model(const PluginInstance& method, Random& random) const;

  std::optional<CoordinateMap::Projector> projector_;  // Set if the model is a Projection.
};

}  // namespace facelab
