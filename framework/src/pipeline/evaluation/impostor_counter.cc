#include "pipeline/evaluation/impostor_counter.h"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <mutex>
#include <ranges>

#include "facelab/linalg.h"

namespace facelab {
namespace {

/// Returns the bounds of disjoint intervals that cover the rounding error of each of `estimates`.
/// A distance from inner products has its error in its square, so the intervals widen near zero.
std::vector<double> make_interval_edges(std::span<const double> estimates) {
  constexpr double kRelativeError = 1e-10;
  constexpr double kMinScale = 1e-140;
  // A quantile, so that an outlier does not widen the intervals of the others.
  const arma::vec magnitudes = arma::sort(arma::abs(arma::vec(estimates.data(), estimates.size())));
  const double scale = std::max(magnitudes[magnitudes.n_elem * 9 / 10], kMinScale);
  std::vector<std::pair<double, double>> intervals;
  for (const double estimate : estimates) {
    const double ratio = std::max(std::abs(estimate) / scale, std::sqrt(kRelativeError));
    const double radius = kRelativeError * scale * std::max(ratio, 1 / ratio);
    intervals.emplace_back(estimate - radius, estimate + radius);
  }
  std::ranges::sort(intervals);
  std::vector<double> edges;
  for (const auto& [low, high] : intervals) {
    if (edges.empty() || low > edges.back()) edges.insert(edges.end(), {low, high});
    edges.back() = std::max(edges.back(), high);
  }
  return edges;
}

/// Returns the number of `scores` that are at least `threshold`, and increments their `counts`.
FACELAB_VECTORIZED std::uint32_t mark_accepted(std::span<const double> scores, double threshold,
                                               std::uint32_t* counts) {
  std::uint32_t total = 0;
  for (Index i = 0; i < scores.size(); ++i) {
    const std::uint32_t is_accepted = scores[i] >= threshold ? 1 : 0;
    counts[i] += is_accepted;
    total += is_accepted;
  }
  return total;
}

}  // namespace

ImpostorCounter::ImpostorCounter(std::span<const double> thresholds, bool are_estimates)
    : are_estimates_(are_estimates),
      histogram_(are_estimates ? make_interval_edges(thresholds)
                               : std::vector(std::from_range, thresholds)),
      bin_counts_(histogram_.bin_count()) {}

bool ImpostorCounter::add(const arma::mat& scores) {
  constexpr Index kMaxKeptCount = 1 << 18;
  std::mutex mutex;
  const Index task_size = std::max<Index>(kScoresPerTask, 16 * bin_counts_.size());
  parallel_for_blocks(scores.n_elem, task_size, [&](Index first, Index count) {
    std::vector<double> in_intervals;
    const IndexList counts = histogram_.count_scores({scores.memptr() + first, count},
                                                     are_estimates_ ? &in_intervals : nullptr);
    boost::sort::pdqsort_branchless(in_intervals.begin(), in_intervals.end());
    const std::lock_guard lock(mutex);
    std::ranges::transform(bin_counts_, counts, bin_counts_.begin(), std::plus());
    for (const auto equal_scores : std::views::chunk_by(in_intervals, std::equal_to())) {
      if (interval_scores_.size() > kMaxKeptCount) return;
      interval_scores_[equal_scores[0]] += equal_scores.size();
    }
  });
  return interval_scores_.size() <= kMaxKeptCount;
}

std::vector<std::uint64_t> ImpostorCounter::count_accepted(std::vector<double> thresholds) const {
  std::ranges::sort(thresholds, std::greater());
  std::vector<std::uint64_t> counts;
  counts.reserve(thresholds.size());
  std::uint64_t total = 0;
  auto kept = interval_scores_.begin();
  for (Index end = bin_counts_.size(); const double threshold : thresholds) {
    for (const Index bin = histogram_.find_bin(threshold); end > bin; --end) {
      if (!are_estimates_ || (end - 1) % 2 == 0) total += bin_counts_[end - 1];
    }
    for (; kept != interval_scores_.end() && kept->first >= threshold; ++kept)
      total += kept->second;
    counts.push_back(total);
  }
  return counts;
}

void locate_false_accepts(const arma::mat& scores, double threshold,
                          FalseAcceptLocations& locations) {
  const Index offset = locations.by_column.size();
  locations.by_row.resize(scores.n_rows);
  locations.by_column.resize(offset + scores.n_cols);
  std::mutex mutex;
  const Index task_size = std::max<Index>(kScoresPerTask / scores.n_rows, 16);
  parallel_for_blocks(scores.n_cols, task_size, [&](Index first, Index count) {
    IndexList row_counts(scores.n_rows);
    for (Index j = first; j < first + count; ++j) {
      locations.by_column[offset + j] =
          mark_accepted({scores.colptr(j), scores.n_rows}, threshold, row_counts.data());
    }
    const std::lock_guard lock(mutex);
    std::ranges::transform(locations.by_row, row_counts, locations.by_row.begin(), std::plus());
  });
}

}  // namespace facelab
