#pragma once

#include "experiment/pipeline.h"

namespace facelab {

/// The declaration of the method `fusion`, which the host implements. Its role has no `fit`.
const LoadedPlugin& get_fusion_plugin();

/// Returns the pipelines of the `fusion` entry `entry`: one for each rule and each combination of
/// its members' sweeps. `chains` and `classifiers` are the members' defaults, and the members that
/// inherit one of those sweeps vary together.
std::vector<Pipeline> read_fusions(PluginSpecReader& reader, Node& entry,
                                   const std::vector<Chain>& chains,
                                   const std::vector<PluginSpecPtr>& classifiers);

}  // namespace facelab
