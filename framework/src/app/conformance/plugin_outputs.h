// Applies a plugin of any kind to toy data, by the same code as a run.

#pragma once

#include "app/conformance/toy_data.h"
#include "pipeline/fitted_pipeline.h"

namespace facelab {

/// Returns a fitted plugin's output for the probes of some toy data, a column for each. For a
/// method's features, that is their distances to the training samples, which rotations and sign
/// changes preserve. A reader ignores the probes, and gives its samples.
using OutputFunction = std::function<arma::mat(const ToyData&)>;

/// Fits the plugin to `toy.train`. Throws Declined where the plugin does, or where the host would
/// not give it such data.
OutputFunction fit_plugin(const PluginSpec& spec, const ToyData& toy);

/// The output of a method or a classifier with its `invariant` trait removed, so that it receives
/// the features themselves.
arma::mat compute_output_on_features(const PluginSpec& spec, const ToyData& toy);

/// A pipeline with the method or classifier `spec`. The other half of it changes nothing, and
/// accepts any coordinates.
Candidate make_candidate(const PluginSpec& spec);

}  // namespace facelab
