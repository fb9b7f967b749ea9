#pragma once

#include "probe_fit/face_model.h"

namespace adaptive_coding {

using namespace probe_fit;

/// A normal distribution for each class. Its low-rank covariance combines the class's own principal
/// axes with those of the pooled within-class scatter.
class ClassModels {
 public:
  static constexpr Index kMaxPooledAxisCount = 42;
  static constexpr Index kMaxClassAxisCount = 7;

  ClassModels(const TrainingSet& training, double intensity_scale);

  /// Returns each class's log-likelihood, up to a constant, under the transform and pixel weights
  /// of `fit`. `jacobian` is FaceModel::compute_jacobian(fit).
  arma::vec compute_log_likelihoods(const ProbeFit& fit, const arma::fmat& jacobian) const;

  /// Returns each class's log marginal likelihood, with the inlier posteriors estimated again for
  /// each class. If inliers are rare, a low-dimensional class model identifies them more reliably
  /// than FaceModel does. The values are comparable to ProbeFit::compute_log_evidence().
  arma::vec compute_refitted_log_likelihoods(const ProbeFit& fit) const;

  /// Returns the untransformed face of class `label` that best fits the inliers of `fit`.
  arma::fvec reconstruct_face(const ProbeFit& fit, Index label) const;

 private:
  /// Returns each pixel's inverse standard deviation, including both noise and model error.
  arma::fvec compute_sqrt_weights(const ProbeFit& fit) const;
  ClassModels(const TrainingSet& training, double intensity_scale,
              const std::vector<arma::mat>& blocks);

  // The index in blur_stack_ of each class's mean, which its axes follow, and then the total count.
  // The pooled axes come first.
  std::vector<Index> class_offsets_;
  float model_error_variance_;  // The per-pixel variance that the axes do not explain.
  BlurStack blur_stack_;
};

}  // namespace adaptive_coding
