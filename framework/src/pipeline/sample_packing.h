// The raw samples of a SavedModel: 8-bit images as bytes, other images as floats, and tables as
// doubles, sample after sample.

#pragma once

#include "data/samples/batch.h"

namespace facelab {

std::vector<std::uint8_t> pack_samples(const Batch& batch);

/// Refuses `bytes` that are not `count` samples of this format.
Batch unpack_samples(const std::vector<std::uint8_t>& bytes, const Format& format, Index count);

}  // namespace facelab
