#pragma once

#include "pipeline/tuner.h"

namespace facelab {

struct Threshold {
  double score = 0;          ///< A probe whose predicted class scores less is rejected.
  Index impostor_count = 0;  ///< How many samples served as impostors.
};

/// A fitted pipeline, with what it was fitted to.
struct ThresholdMember {
  const Fitter& fitter;
  Origins origins;
  const Chain& preprocess;
  const FittedPipeline& fitted;
  Validation
      clean_probes;  ///< Required if the training samples have noise, which impostors do not.
};

/// Returns the model's scores from those of its members.
using CombineScores = std::function<Scores(std::span<const Scores>)>;

/// Returns the threshold at which a model of `members`, one unless it is a fusion, accepts about
/// `false_accept_rate` of unenrolled probes.
///
/// Each enrolled sample serves as an impostor for a model that is fitted without its class. If
/// these n scores were independent, a new one would exceed number ⌊false_accept_rate · (n + 1)⌋
/// from the top with at most that probability. There are two corrections:
///
/// - High scores cluster in pairs of similar classes, so the rank is lowered to k, by
///   cross-validation over the classes.
/// - The scale of a score can depend on the class count, as a sum of votes does. So the scores are
///   computed again with twice as many classes excluded, and extrapolated to none excluded.
///
/// With s₁ and s₂ the two descending lists, the threshold is s₁(k) + max(0, median(s₁(i) − s₂(i))),
/// where i runs over the upper tail.
///
/// Declines if there are too few classes or samples, or if the threshold rejects all enrolled
/// samples.
Threshold find_threshold(std::span<const ThresholdMember> members, const CombineScores& combine,
                         double false_accept_rate);

}  // namespace facelab
