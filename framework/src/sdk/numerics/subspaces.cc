#include "facelab/subspaces.h"

#include <span>

#include "facelab/linalg.h"
#include "facelab/reductions.h"

namespace facelab {
namespace {

/// Sets those of one probe's negated distances that tie with the highest to the highest.
FACELAB_VECTORIZED void equalize_ties(std::span<double> scores, double probe_squared_norm) {
  const double best = find_maximum(scores);
  const double bound = best - kTiedDistance * (std::sqrt(probe_squared_norm) - best);
  for (double& score : scores) score = score >= bound ? best : score;
}

}  // namespace

ClassSubspaces::ClassSubspaces(const arma::mat& anchors, const std::vector<arma::mat>& bases)
    : center_(arma::mean(anchors, 1)),
      anchors_(anchors.each_col() - center_),
      anchor_squared_norms_(squared_norms(anchors_).t()) {
  Index axis_count = 0;
  for (const arma::mat& basis : bases) axis_count += basis.n_cols;
  axes_.set_size(anchors.n_rows, axis_count);
  class_by_axis_.set_size(axis_count);
  offsets_.set_size(axis_count);
  for (Index k = 0, axis = 0; k < bases.size(); ++k) {
    for (Index j = 0; j < bases[k].n_cols; ++j, ++axis) {
      axes_.col(axis) = bases[k].col(j);
      class_by_axis_[axis] = k;
      offsets_[axis] = arma::dot(bases[k].col(j), anchors_.col(k));
    }
  }
}

arma::mat ClassSubspaces::operator()(const arma::mat& probes) const {
  arma::mat scores = allocate_matrix(anchors_.n_cols, probes.n_cols);
  const Index block_size = std::clamp<Index>(probes.n_rows, 32, 256);
  parallel_for_blocks(probes.n_cols, block_size, [&](Index first, Index count) {
    arma::mat block = alias_columns(scores, first, count);
    score_block(alias_columns(probes, first, count).each_col() - center_, block);
  });
  return scores;
}

void ClassSubspaces::score_block(const arma::mat& centered, arma::mat& scores) const {
  constexpr double kMinRelativeResidual = 1e-8;
  const arma::mat projections = axes_.t() * centered;
  const arma::rowvec probe_squared_norms = squared_norms(centered);
  const double max_anchor_norm = anchor_squared_norms_.max();
  if (max_anchor_norm > 0) {
    scores = anchors_.t() * centered;
  } else {
    scores.zeros();  // Linear subspaces share their anchor.
  }
  for (Index j = 0; j < centered.n_cols; ++j) {
    const std::span residuals(scores.colptr(j), scores.n_rows);
    const double norm = probe_squared_norms[j];
    convert_to_squared_distances(residuals, anchor_squared_norms_.memptr(), norm);
    for (Index axis = 0; axis < axes_.n_cols; ++axis) {
      const double coordinate = projections.at(axis, j) - offsets_[axis];
      residuals[class_by_axis_[axis]] -= coordinate * coordinate;
    }
    if (count_at_most(residuals, kMinRelativeResidual * (max_anchor_norm + norm)) > 0) {
      for (Index k = 0; k < residuals.size(); ++k) {
        if (residuals[k] < kMinRelativeResidual * (anchor_squared_norms_[k] + norm))
          residuals[k] = compute_exact_squared_distance(k, centered.col(j));
      }
    }
    negate_roots(residuals);
    equalize_ties(residuals, norm);
  }
}

double ClassSubspaces::compute_exact_squared_distance(Index label, const arma::vec& probe) const {
  const arma::mat basis = axes_.cols(arma::find(class_by_axis_ == label));
  const arma::vec offset = probe - anchors_.col(label);
  const double distance = arma::norm(offset - basis * (basis.t() * offset));
  return distance > kTiedDistance * arma::norm(probe) ? distance * distance : 0;
}

arma::mat ClassSubspaces::project_origin() const {
  arma::mat points = anchors_.each_col() + center_;
  for (Index axis = 0; axis < axes_.n_cols; ++axis) {
    points.col(class_by_axis_[axis]) -=
        axes_.col(axis) * arma::dot(axes_.col(axis), points.col(class_by_axis_[axis]));
  }
  return points;
}

arma::mat convert_distances_to_scores(arma::mat distances,
                                      const arma::rowvec& probe_squared_norms) {
  distances *= -1;
  for (Index j = 0; j < distances.n_cols; ++j)
    equalize_ties({distances.colptr(j), distances.n_rows}, probe_squared_norms[j]);
  return distances;
}

}  // namespace facelab
