#pragma once

#include <vector>

#include "facelab/matrix.h"

namespace facelab {

/// One affine subspace per class, for nearest-subspace classifiers.
class ClassSubspaces {
 public:
  /// Subspace k passes through column k of `anchors` (feature_count × class_count), and is spanned
  /// by the orthonormal columns of `bases[k]` (feature_count × its dimension). If `bases` is empty,
  /// each subspace is a single point.
  ClassSubspaces(const arma::mat& anchors, const std::vector<arma::mat>& bases);

  /// Returns the negated Euclidean distance (class_count × probe_count) from each subspace to each
  /// column of `probes` (feature_count × probe_count).
  arma::mat operator()(const arma::mat& probes) const;

  /// Returns the orthogonal projection of the origin onto each subspace
  /// (feature_count × class_count).
  arma::mat project_origin() const;

 private:
  // Fills `scores` for probes from which center_ has been subtracted.
  void score_block(const arma::mat& centered, arma::mat& scores) const;

  // Computes the residual explicitly. The formula in score_block() suffers from cancellation if the
  // centered `probe` lies in or near the subspace of class `label`.
  double compute_exact_squared_distance(Index label, const arma::vec& probe) const;

  arma::vec center_;  // The mean anchor, which is subtracted from all points to preserve precision.
  arma::mat anchors_;
  arma::vec anchor_squared_norms_;
  arma::mat axes_;            // The columns of all bases, concatenated.
  arma::uvec class_by_axis_;  // The class of each axis.
  arma::vec offsets_;         // The inner product of each axis with its class's anchor.
};

/// Returns the negated `distances` (class_count × probe_count). `probe_squared_norms`
/// (1 × probe_count) scales the tolerance for ties: distances within it of a probe's minimum are
/// set to that minimum, so that the lowest label wins regardless of rounding error.
arma::mat convert_distances_to_scores(arma::mat distances, const arma::rowvec& probe_squared_norms);

}  // namespace facelab
