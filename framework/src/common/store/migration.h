#pragma once

// Converts values decoded from earlier formats to the current types. The file is not modified.

#include "common/domain/saved_model.h"

namespace facelab {

/// Format 1's verification scores: the genuine scores, and a histogram of the impostor scores.
struct BinnedScores {
  std::vector<float> genuine;
  std::vector<float> impostor;  ///< The mean of each bin.
  IndexList impostor_counts;
};

VerificationCounts migrate(BinnedScores scores);
void migrate(Manifest& manifest);
/// Formats 1 and 2 have no names for the classes of a `learn_on` dataset; they get their indices.
void migrate(SavedModel& model);

}  // namespace facelab
