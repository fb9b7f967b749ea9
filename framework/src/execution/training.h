#pragma once

#include "common/domain/saved_model.h"
#include "plan/plan.h"

namespace facelab {

struct TrainingResult {
  SavedModel model;
  Index impostor_count = 0;  ///< How many samples served as impostors, to find its threshold.
};

/// Fits the plan's first pipeline to its first split, exactly as a run does. With `false_accepts`,
/// the model gets the threshold that accepts that fraction of impostors.
TrainingResult train_model(const Plan& plan, std::optional<double> false_accepts);

}  // namespace facelab
