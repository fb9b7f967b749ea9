#pragma once

#include "experiment/plugin_spec.h"
#include "measures/plugin_measure.h"

namespace facelab {

/// Returns the plugin that is the measure named by the scalar `name`. Returns null for a measure of
/// the host and, after recording an error in `reader`, for an unknown name.
PluginSpecPtr read_measure(PluginSpecReader& reader, const Node& name);

MeasureInfo describe_measure(const LoadedPlugin& plugin);

/// Returns the measure `name`, whose plugin is `spec` unless that is null. It throws if the plugin
/// fails.
MeasureDefinition define_measure(const std::string& name, const PluginSpec* spec);

}  // namespace facelab
