#pragma once

#include <limits>

namespace facelab {

enum class FusionRule { kSum, kCascade };

/// The statistics of one member of a fusion, from its scores on the inner folds of a training set.
struct MemberCalibration {
  /// The mean and the standard deviation of all of Scores::identification.
  double identification_mean = 0;
  double identification_scale = 1;
  /// The same for the verification scores.
  double verification_mean = 0;
  double verification_scale = 1;
  /// The range of the predicted class's verification score, over the correct predictions.
  double min_correct_score = std::numeric_limits<double>::infinity();
  double max_correct_score = -std::numeric_limits<double>::infinity();
};

}  // namespace facelab
