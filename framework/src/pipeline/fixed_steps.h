// Preprocessing that is not fitted, and so applies to each sample independently.

#pragma once

#include "data/samples/batch.h"
#include "experiment/chain.h"

namespace facelab {

/// Applies `steps` in order. Each is a `filter`, a `rescale` or an `extract`.
Batch apply_fixed_steps(Batch batch, const Chain& steps);

/// Returns new samples, from calling transform(image, position) on a copy of each image of `batch`.
Batch map_images(const Batch& batch, const std::function<void(Image&, Index position)>& transform);

/// Calls `filter`, a function of the plugin `step`, on `image` or, unless the plugin accepts color,
/// on each of its channels. Checks that the result is finite and has the declared shape.
void filter_channels(const PluginSpec& step, Image& image,
                     const std::function<void(Image& channel)>& filter);

}  // namespace facelab
