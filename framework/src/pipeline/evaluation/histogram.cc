#include "pipeline/evaluation/histogram.h"

#include <array>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <limits>
#include <numeric>

namespace facelab {

Histogram::Histogram(std::vector<double> edges) : edges_(std::move(edges)) {
  constexpr Index kBucketsPerEdge = 8;
  constexpr Index kMaxBucketCount = 1 << 16;
  boost::sort::pdqsort_branchless(edges_.begin(), edges_.end());
  bucket_offsets_.resize(std::min<Index>(kBucketsPerEdge * edges_.size() + 1, kMaxBucketCount));
  last_bucket_ = static_cast<double>(bucket_offsets_.size() - 1);
  if (!edges_.empty() && edges_.back() > edges_.front()) {
    min_edge_ = edges_.front();
    buckets_per_unit_ = last_bucket_ / (edges_.back() - min_edge_);
  }
  for (const double edge : edges_) ++bucket_offsets_[get_bucket(edge)];
  bucket_offsets_.push_back(0);
  std::exclusive_scan(bucket_offsets_.begin(), bucket_offsets_.end(), bucket_offsets_.begin(), 0U);
  edges_.push_back(std::numeric_limits<double>::quiet_NaN());
}

IndexList Histogram::count_scores(std::span<const double> scores,
                                  std::vector<double>* odd_bin_scores) const {
  constexpr Index kBlockSize = 256;
  IndexList counts(edges_.size());
  const double first_edge = edges_.front();
  std::array<double, kBlockSize> in_range;
  std::array<int, kBlockSize> buckets;
  for (Index first = 0; first < scores.size(); first += kBlockSize) {
    // Most scores are below every edge. Filtering them out first avoids a dependency chain of
    // increments to counts[0].
    const Index size = std::min<Index>(kBlockSize, scores.size() - first);
    Index in_range_count = 0;
    for (const double score : scores.subspan(first, size)) {
      in_range[in_range_count] = score;
      in_range_count += score >= first_edge ? 1 : 0;
    }
    counts[0] += size - in_range_count;
    for (Index i = 0; i < in_range_count; ++i) buckets[i] = get_bucket(in_range[i]);
    for (Index i = 0; i < in_range_count; ++i) {
      const Index bin = find_bin(in_range[i], buckets[i]);
      ++counts[bin];
      if (odd_bin_scores != nullptr && bin % 2 == 1) odd_bin_scores->push_back(in_range[i]);
    }
  }
  return counts;
}

}  // namespace facelab
