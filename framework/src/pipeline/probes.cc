#include "pipeline/probes.h"

namespace facelab {

const ProjectedProbes& Probes::project(const FittedPipeline& fitted) {
  if (!latest_stage_ || latest_stage_->stage != fitted.stage) {
    latest_stage_ = std::make_unique<StageCache>();
    latest_stage_->stage = fitted.stage;
  }
  const Batch& batch = latest_stage_->batch.get([&] { return fitted.stage->transform(batch_); });
  const Coordinates& coordinates = *fitted.method->coordinates;
  return latest_stage_->by_coordinates.try_emplace(&coordinates, coordinates, batch).first->second;
}

const arma::mat& Probes::get_features(const FittedPipeline& fitted) {
  const ProjectedProbes& probes = project(fitted);
  if (fitted.method->output() != Method::Output::kFeatures) return probes.matrix();
  if (fitted.method != latest_method_) {
    const Stopwatch stopwatch;
    latest_features_ = fitted.method->transform(probes);
    latest_method_ = fitted.method;
    latest_cost_ = {stopwatch.own_seconds(), stopwatch.shared_costs()};
  }
  return latest_features_;
}

Scores Probes::score(const FittedPipeline& fitted, bool needs_verification, Cost* cost) {
  const Stopwatch stopwatch;
  Scores scores = fitted.method->output() == Method::Output::kFeatures
                      ? fitted.score_features(get_features(fitted), needs_verification)
                      : fitted.score(project(fitted), needs_verification);
  if (cost != nullptr) {
    if (fitted.method == latest_method_) cost->add(latest_cost_);
    cost->add(stopwatch);
  }
  return scores;
}

}  // namespace facelab
