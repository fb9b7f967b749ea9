#pragma once

#include "experiment/plugin_spec.h"

namespace facelab {

/// A sequence of steps: preprocessors, or noises joined by `then`.
using Chain = std::vector<PluginSpecPtr>;

/// Returns a hash of everything that determines the output of the steps.
Key compute_chain_key(const Chain& chain);

/// Returns the prefix of the parameter names of `step`: `name.`, or "" for the first step of
/// `chain`.
std::string get_parameter_prefix(const PluginSpecPtr& step, const Chain& chain);

// The following functions format the key columns of the result tables.

/// Returns the step names joined by `+`.
std::string format_chain_name(const Chain& chain);
/// Returns `name=value` pairs. If there are several steps, each pair has its step's name as a
/// prefix.
std::string format_preprocess_settings(const Chain& chain);
/// Returns `name=value` pairs, excluding the noise level, which has its own column.
std::string format_noise_settings(const Chain& chain);
/// Returns the level of the first step whose level is swept, or else of the first step. Returns "0"
/// for an empty chain.
std::string get_noise_level(const Chain& chain);
/// Returns the prefixed name of the parameter whose value get_noise_level() returns.
std::string get_noise_level_name(const Chain& chain);
/// Returns Noise::higher_is_milder of the step that has the level.
bool is_higher_level_milder(const Chain& chain);

}  // namespace facelab
