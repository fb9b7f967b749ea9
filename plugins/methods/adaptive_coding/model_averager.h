#pragma once

#include "class_models.h"
#include "gradient_matcher.h"

namespace adaptive_coding {

struct ClassScores {
  arma::vec log_likelihoods;  ///< One per class, in nats, up to a constant.
  ProbeFit fit;               ///< The fit with the larger weight.
  bool has_converged;
};

/// Fits a probe with a fixed and with a free transform, and combines the class log-likelihoods of
/// both models with weights that depend on their marginal likelihoods.
class ModelAverager {
 public:
  ModelAverager(const TrainingSet& training, double intensity_scale)
      : face_model_(training, intensity_scale),
        class_models_(training, intensity_scale),
        gradient_matcher_(training, intensity_scale) {}

  /// The result refers to `probe`, which must outlive it.
  ClassScores score_classes(const Probe& probe) const;
  /// Returns the untransformed face of the highest-scoring class.
  arma::fvec reconstruct_face(const ClassScores& scores) const {
    return class_models_.reconstruct_face(scores.fit, scores.log_likelihoods.index_max());
  }

 private:
  FaceModel face_model_;
  ClassModels class_models_;
  GradientMatcher gradient_matcher_;
};

}  // namespace adaptive_coding
