#pragma once

#include <algorithm>
#include <span>

#include "common/domain/split.h"

namespace facelab {

/// A histogram with arbitrarily spaced bin edges.
class Histogram {
 public:
  /// `edges` must be finite. They may be unsorted and may repeat.
  explicit Histogram(std::vector<double> edges);

  Index bin_count() const { return edges_.size(); }

  /// Returns the number of edges that are at most `score`.
  Index find_bin(double score) const { return find_bin(score, get_bucket(score)); }

  /// Returns the number of `scores` in each bin. Appends those in odd bins to `odd_bin_scores`, if
  /// that is given.
  IndexList count_scores(std::span<const double> scores,
                         std::vector<double>* odd_bin_scores = nullptr) const;

 private:
  /// The range of the edges is divided into buckets of equal width. This mapping is monotonic
  /// despite rounding, so only the edges in a score's own bucket need to be searched.
  int get_bucket(double score) const {
    const double position = (score - min_edge_) * buckets_per_unit_;
    return static_cast<int>(position > 0 ? std::min(position, last_bucket_) : 0);
  }

  Index find_bin(double score, int bucket) const {
    const double* edge = &edges_[bucket_offsets_[bucket]];
    if (score >= *edge)
      edge = std::upper_bound(edge + 1, &edges_[bucket_offsets_[bucket + 1]], score);
    return edge - edges_.data();
  }

  std::vector<double> edges_;  // Ascending, then a NaN sentinel that no comparison passes.
  double min_edge_ = 0;
  double buckets_per_unit_ = 0;
  double last_bucket_;
  IndexList bucket_offsets_;  // The index of each bucket's first edge, then the edge count.
};

}  // namespace facelab
