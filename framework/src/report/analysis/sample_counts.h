#pragma once

#include <span>

#include "report/analysis/results.h"

namespace facelab {

/// The samples that a measure excludes, or that inflate it. Test samples are summed over splits.
struct SampleCounts {
  std::size_t test = 0;                 ///< All that the protocol selects, scored or not.
  std::size_t unscored_duplicates = 0;  ///< Test samples with an exact copy in training.
  std::size_t scored_duplicates = 0;    ///< Likewise, but scored. 0 under resubstitution.
  std::size_t unenrolled = 0;           ///< Probes that are excluded from the accuracy.
  std::size_t no_face = 0;              ///< Photographs with no face, excluded or cropped.
};

/// Counts each split set and each dataset of `cells` once.
SampleCounts count_samples(const Manifest& manifest, std::span<const Cell> cells);

}  // namespace facelab
