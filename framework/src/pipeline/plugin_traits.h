// What follows from the traits that a pipeline's plugins declare. The runner and the memory
// estimate both ask here.

#pragma once

#include "experiment/experiment.h"
#include "pipeline/coordinates.h"

namespace facelab {

/// A plugin with a value for every parameter.
struct PluginInstance {
  const PluginSpec* spec = nullptr;  ///< Null for the classifier of a method that takes none.
  Settings settings{};
  /// A `nested` count above what the training set allows means all features, and is no error.
  bool clamps_dimensions = false;

  Key key() const { return spec->plugin->content_hash.with(settings.to_string()); }
};

/// The coordinates in which `method`, followed by `classifier`, receives `sample_count` training
/// samples of this format. `classifier` matters only if the method's output is kSamples.
CoordinateKind select_coordinates(const PluginInstance& method, const PluginInstance& classifier,
                                  Index sample_count, const Format& format);

/// `method` with its `nested` parameter set to `all`, so that one fit serves every value.
PluginInstance with_max_dimensions(const PluginInstance& method);

/// The settings to fit `method` with, on `sample_count` samples of this format: those of
/// with_max_dimensions(), unless Method::is_cheaper_narrow applies. They never depend on another
/// cell's settings.
PluginInstance select_fit_settings(const PluginInstance& method, Index sample_count,
                                   const Format& format);

/// The format of the `feature_count` features that `step`, a preprocessor or a method, makes from
/// samples of format `input`. A filter's result may in fact keep its range.
Format infer_output_format(const PluginInstance& step, const Format& input, Index feature_count);

/// `input`, with the size and the channel count that the noise or the filter `step` gives it.
Format infer_filtered_shape(const PluginSpec& step, const Settings& settings, const Format& input);

/// Returns why `pipeline` cannot score pairs, or nullopt if it can.
std::optional<std::string> find_reason_to_skip_pairs(const Pipeline& pipeline);

/// Whether `pipeline` scores pairs by anything that is fitted to, or tuned on, other pairs.
bool is_fitted_for_pairs(const Pipeline& pipeline);

/// The steps before the first that must be fitted or tuned.
Chain get_fixed_steps(const Chain& preprocess);

Key compute_fixed_steps_key(const Pipeline& pipeline);

/// The remaining steps.
Chain get_fitted_steps(const Chain& preprocess);

/// Whether the first plugin to be fitted after the fixed steps may receive span coordinates.
bool may_use_gram(const Chain& preprocess);

/// How many samples an `extract` step receives at a time.
inline constexpr Index kExtractionBlockSize = 16;

/// Whether the scores of this many classes and probes are evaluated by stream_scores().
bool should_stream_scores(const Pipeline& pipeline, double class_count, double probe_count);

/// How many probes are scored at a time.
Index get_probe_block_size(Index training_size, Index feature_count);

}  // namespace facelab
