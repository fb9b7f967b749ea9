#pragma once

#include <map>

#include "pipeline/fitted_pipeline.h"

namespace facelab {

/// Test samples after the fixed steps. Caches the work on them that fitted pipelines share: the
/// fitted steps, each kind of coordinates, and the latest method's features. Not thread-safe.
class Probes {
 public:
  explicit Probes(Batch batch) : batch_(std::move(batch)) {}

  /// The input of the pipeline's scorer, a column for each probe, before the cut to
  /// FittedPipeline::dimensions. Valid until the next call.
  const arma::mat& get_features(const FittedPipeline& fitted);

  /// Returns FittedPipeline::score(), and adds its time to `cost`, if that is given.
  Scores score(const FittedPipeline& fitted, bool needs_verification, Cost* cost = nullptr);

  /// Frees the latest method and its features.
  void release_model() {
    latest_method_.reset();
    latest_features_.reset();
  }

 private:
  struct StageCache {
    StagePtr stage;
    Lazy<Batch> batch;
    std::map<const Coordinates*, ProjectedProbes> by_coordinates;
  };

  const ProjectedProbes& project(const FittedPipeline& fitted);

  Batch batch_;
  std::unique_ptr<StageCache> latest_stage_;
  std::shared_ptr<const FittedMethod> latest_method_;
  arma::mat latest_features_;
  Cost latest_cost_;
};

}  // namespace facelab
