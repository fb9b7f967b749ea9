// Parses the sections that define the processing of samples: noise, preprocessing steps, methods
// and classifiers. Each function records errors in `reader` and fills the defaults into its node.

#pragma once

#include "experiment/pipeline.h"

namespace facelab {

/// Returns one chain for each point of the sweeps. An empty chain means no noise.
std::vector<Chain> read_noises(PluginSpecReader& reader, Node& section);

/// Returns one chain for each point of the sweeps in `section`, which is a list of preprocessing
/// steps or a list of such lists.
std::vector<Chain> read_chains(PluginSpecReader& reader, Node& section);

std::vector<PluginSpecPtr> read_classifiers(PluginSpecReader& reader, Node& section);

/// Whether `entry` names the host's `fusion`. A plugin of that name takes precedence.
bool is_fusion_entry(PluginSpecReader& reader, const Node& entry);

/// Returns the pipelines of one `entry` of `methods`. `chains` and `classifiers` are the defaults,
/// which the entry's `preprocess` and `classifier` keys override.
std::vector<Pipeline> read_pipelines(PluginSpecReader& reader, Node& entry,
                                     std::vector<Chain> chains,
                                     std::vector<PluginSpecPtr> classifiers);

}  // namespace facelab
