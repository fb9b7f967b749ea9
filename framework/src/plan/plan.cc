#include "plan/plan.h"

#include "plan/description.h"

namespace facelab {

Plan::Plan(Experiment experiment, double memory_limit, std::size_t thread_count)
    : Plan(experiment, load_inputs(experiment, memory_limit), memory_limit, thread_count) {}

Plan::Plan(Experiment& experiment, Inputs inputs, double memory_limit, std::size_t thread_count)
    : experiment_(std::move(experiment)),
      datasets_(std::move(inputs.datasets)),
      manifest_(build_manifest(experiment_, datasets_, std::move(inputs.split_sets))),
      schedule_(experiment_, manifest_),
      budget_(*this, memory_limit, thread_count) {}

}  // namespace facelab
