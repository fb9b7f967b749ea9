// Score-level fusion of fitted pipelines, the members.
#pragma once

#include "common/domain/fusion.h"
#include "pipeline/tuner.h"

namespace facelab {

/// Fits `candidate` in each of `folds`, and returns the statistics of its scores on their probes.
/// `clean_probes` must be given if the training samples have noise. Declines if no fold can be
/// fitted, or has a probe of an enrolled class.
MemberCalibration calibrate_member(std::deque<InnerFold>& folds, const Candidate& candidate,
                                   const Validation& clean_probes);

struct FusedScores {
  Scores scores;
  IndexList deciding_members;  ///< See record_arrays::kDecidingMembers. Empty for a sum.
};

/// Fuses the members' scores, which have the same classes and probes. With s_m the scores of member
/// m, and z_m = (s_m − mean_m) / scale_m:
///
///   sum       Σ_m z_m
///   cascade   z_m of the first m whose predicted class has a verification score in
///             [min_correct_score, max_correct_score], or else of the last
///
/// Identification and verification scores are each fused with their own kind.
FusedScores fuse_scores(FusionRule rule, std::span<const MemberCalibration> calibrations,
                        std::span<const Scores> member_scores);

}  // namespace facelab
