// An inference is one sample's pass through a fixed step that declares `is_costly`, such as a
// network.

#pragma once

#include "plan/plan.h"

namespace facelab {

bool has_costly_step(const Pipeline& pipeline);
bool has_costly_step(const Plan& plan, const TrainingJob& job);

/// Returns the number of inferences of each result in `selection`, indexed as that is. The feature
/// cache shares an inference between results, so it counts only for the first. The sum is an upper
/// bound if the cache evicts nothing: it may have features already, and noise may repeat an image.
std::vector<std::size_t> count_inferences(const Plan& plan, const ResultMask& selection);

}  // namespace facelab
