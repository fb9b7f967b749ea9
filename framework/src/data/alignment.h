// Similarity transforms that bring a face to fixed coordinates. Each function replaces `image` by
// one of `size`, which is (width, height).

#pragma once

#include "data/landmarks.h"

namespace facelab {

/// Puts the eyes on a horizontal line, centered, `eye_distance` × width apart and `eye_height` ×
/// height from the top. The border is replicated.
void align_by_eyes(Image& image, const Landmarks& eyes, std::array<Index, 2> size,
                   double eye_distance, double eye_height);

/// Maps five `landmarks` to the template of ArcFace (Deng et al. 2019), by the similarity transform
/// with the least squared error in the output. The template is scaled by height / 112 and centered
/// horizontally. The border is black, as in the crops that such networks were trained on.
void align_to_arcface(Image& image, const Landmarks& landmarks, std::array<Index, 2> size);

/// Resizes the largest central region that has the aspect ratio of `size`.
void crop_center(Image& image, std::array<Index, 2> size);

}  // namespace facelab
