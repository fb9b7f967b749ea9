#pragma once

#include <facelab/plugin.h>

namespace adaptive_coding {

using namespace facelab;

/// Compares gradient orientations in small windows. They are nearly invariant to illumination, and
/// an occluded window matches no class, so a small visible part of the face suffices.
class GradientMatcher {
 public:
  GradientMatcher(const TrainingSet& training, double intensity_scale);

  /// Returns a score for each class, in nats, for the pixels of `probe`. The scores are weighted
  /// inversely to their leave-one-out error rate on the training set, which is low only for
  /// well-aligned faces.
  arma::vec compute_scores(const arma::fvec& probe) const {
    return weight_ * compute_class_similarities(make_field(compute_orientations(probe)));
  }

 private:
  struct OrientationField {
    arma::fmat orientations;   ///< Normalized x and y gradients (pixel_count × 2).
    arma::fmat inverse_norms;  ///< The inverse norm of each window (width × height).
  };

  arma::fmat compute_orientations(const arma::fvec& image) const;
  arma::fmat compute_window_sums(const arma::fvec& values) const;
  OrientationField make_field(arma::fmat orientations) const;
  /// Returns the mean over all windows of max(0, correlation)⁴.
  double compute_similarity(const OrientationField& a, const OrientationField& b) const;
  arma::vec compute_class_similarities(const OrientationField& probe) const;
  double estimate_error_rate(const TrainingSet& training, double intensity_scale) const;

  Format format_;
  std::vector<OrientationField> means_;  // The mean field of each class.
  double weight_ = 0;
};

}  // namespace adaptive_coding
