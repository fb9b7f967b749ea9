// Pictures of samples for the report.

#pragma once

#include "execution/job_data.h"

namespace facelab {

/// An image with no fixed range is stretched from black to white.
Picture to_picture(std::string group, std::string caption, const Image& image);

/// Evenly spaced faces of `dataset`, for checking their alignment.
std::vector<Picture> draw_aligned_faces(const Dataset& dataset);

/// The impostor pairs with the highest `scores` and the genuine pairs with the lowest, up to
/// kMaxPairPictureCount of each. The report shows those that its threshold decides wrongly.
std::vector<Picture> draw_hardest_pairs(const JobData& data, std::uint32_t noise,
                                        const PairList& pairs, std::span<const double> scores);

}  // namespace facelab
