// Search trees for few dimensions. Samples are ordered as a k-d tree would order them (Friedman,
// Bentley and Finkel 1977), and each run of 16 gets a bounding box, as does each run of 16 boxes.
// So one vector operation measures all the children of a node.

#include <facelab/parallel.h>

#include <bit>

#include "search_index.h"

namespace neighbors {
namespace {

constexpr Index kFanOut = 16;

using Lanes = std::array<double, kFanOut>;

/// The reduced distance from `probe` to each of kFanOut boxes. `lows` and `highs` have the boxes
/// interleaved, dimension by dimension.
template <bool kIsManhattan>
FACELAB_VECTORIZED void compute_box_distances(const double* lows, const double* highs,
                                              const double* probe, Index dimensions,
                                              double* __restrict values) {
  Lanes sums{};
  for (Index k = 0; k < dimensions; ++k, lows += kFanOut, highs += kFanOut) {
#pragma GCC unroll 1
    for (Index i = 0; i < kFanOut; ++i) {
      const double below = lows[i] - probe[k];
      const double above = probe[k] - highs[i];
      const double outside = below > above ? below : above;
      const double distance = outside > 0 ? outside : 0;
      sums[i] += kIsManhattan ? distance : distance * distance;
    }
  }
  std::ranges::copy(sums, values);
}

/// A key is a distance's bit pattern with its 4 low bits replaced by the lane index, so keys are
/// distinct, and ordered as the distances but for those bits. Returns the smallest key ≥ `from`, or
/// a value ≥ 2⁶³ if there is none.
FACELAB_VECTORIZED std::uint64_t find_next_key(const Lanes& values, std::uint64_t from) {
  std::uint64_t minimum = std::uint64_t{1} << 63;
#pragma GCC unroll 1
  for (Index i = 0; i < kFanOut; ++i) {
    const std::uint64_t key = std::bit_cast<std::uint64_t>(values[i]) / kFanOut * kFanOut + i;
    minimum = std::min(minimum, key - from);
  }
  return from + minimum;
}

struct Point {
  double coordinate;  // Along the dimension that is being split.
  Index row;
};

/// The dimension with the largest range, estimated from a few of the points.
Index select_split_dimension(const arma::mat& samples, std::span<const Point> points) {
  constexpr Index kSubsampleSize = 8;
  Index selected = 0;
  double max_range = 0;
  for (Index k = 0; k < samples.n_rows; ++k) {
    double low = arma::datum::inf;
    double high = -arma::datum::inf;
    for (Index i = 0; i < kSubsampleSize; ++i) {
      const double coordinate =
          samples.at(k, points[i * (points.size() - 1) / (kSubsampleSize - 1)].row);
      low = std::min(low, coordinate);
      high = std::max(high, coordinate);
    }
    selected = high - low > max_range ? k : selected;
    max_range = std::max(max_range, high - low);
  }
  return selected;
}

/// Orders `points` by recursive median splits, but never within the run of one box.
void partition_points(const arma::mat& samples, std::span<Point> points) {
  if (points.size() <= kFanOut) return;
  Index run = kFanOut;
  while (run * kFanOut < points.size()) run *= kFanOut;
  const Index half = (points.size() + run - 1) / run / 2 * run;
  const Index dimension = select_split_dimension(samples, points);
  for (Point& point : points) point.coordinate = samples.at(dimension, point.row);
  std::ranges::nth_element(points, points.begin() + static_cast<long>(half), {},
                           &Point::coordinate);
  partition_points(samples, points.first(half));
  partition_points(samples, points.subspan(half));
}

/// The boxes of one depth, with a column for each run of them. The last run is padded with empty
/// boxes, which are infinitely far away.
struct Level {
  arma::mat lows;
  arma::mat highs;  // Empty for the samples themselves, whose `highs` equal `lows`.

  static arma::mat make_corner_matrix(Index dimensions, Index boxes, double value) {
    return {kFanOut * dimensions, (boxes + kFanOut - 1) / kFanOut, arma::fill::value(value)};
  }
  Index dimensions() const { return lows.n_rows / kFanOut; }

  /// A box around each run.
  Level build_parent_level() const {
    Level parents{make_corner_matrix(dimensions(), lows.n_cols, arma::datum::inf),
                  make_corner_matrix(dimensions(), lows.n_cols, -arma::datum::inf)};
    for (Index run = 0; run < lows.n_cols; ++run) {
      for (Index i = 0; i < lows.n_rows; ++i) {
        if (std::isinf(lows.at(i, run))) continue;
        double& low = parents.lows.at(i - i % kFanOut + run % kFanOut, run / kFanOut);
        double& high = parents.highs.at(i - i % kFanOut + run % kFanOut, run / kFanOut);
        low = std::min(low, lows.at(i, run));
        high = std::max(high, high_corners().at(i, run));
      }
    }
    return parents;
  }

  const arma::mat& high_corners() const { return highs.empty() ? lows : highs; }
};

class Tree {
 public:
  Tree() = default;

  Tree(const arma::mat& samples, Index first, Index end, bool is_manhattan)
      : compute_distances_(is_manhattan ? compute_box_distances<true>
                                        : compute_box_distances<false>) {
    std::vector<Point> points(end - first);
    for (Index row = first; row < end; ++row) points[row - first].row = row;
    partition_points(samples, points);
    arma::mat leaves = Level::make_corner_matrix(samples.n_rows, points.size(), arma::datum::inf);
    rows_.reserve(points.size());
    for (Index i = 0; i < points.size(); ++i) {
      rows_.push_back(points[i].row);
      for (Index k = 0; k < samples.n_rows; ++k)
        leaves.at(k * kFanOut + i % kFanOut, i / kFanOut) = samples.at(k, rows_[i]);
    }
    levels_.push_back({std::move(leaves), {}});
    while (levels_.back().lows.n_cols > 1) levels_.push_back(levels_.back().build_parent_level());
  }

  /// Calls `visit(row, value)` for each sample whose value is below `bound`, which the calls may
  /// lower. Near boxes come first, so that `bound` decreases early.
  void search(const double* probe, const double& bound, const auto& visit) const {
    search_run(levels_.size() - 1, 0, probe, bound, visit);
  }

 private:
  void search_run(Index height, Index run, const double* probe, const double& bound,
                  const auto& visit) const {
    const Level& level = levels_[height];
    Lanes values;
    compute_distances_(level.lows.colptr(run), level.high_corners().colptr(run), probe,
                       level.dimensions(), values.data());
    for (std::uint64_t key = find_next_key(values, 0);
         key / kFanOut * kFanOut < std::bit_cast<std::uint64_t>(bound);
         key = find_next_key(values, key + 1)) {
      const Index lane = key % kFanOut;
      if (values[lane] >= bound) continue;
      if (height == 0) {
        visit(rows_[run * kFanOut + lane], values[lane]);
      } else {
        search_run(height - 1, run * kFanOut + lane, probe, bound, visit);
      }
    }
  }

  decltype(&compute_box_distances<false>) compute_distances_ = nullptr;
  std::vector<Index> rows_;    // Of the samples, in the tree's order.
  std::vector<Level> levels_;  // From the samples up.
};

class Trees final : public SearchIndex {
 public:
  Trees(const arma::mat& samples, const arma::uvec& starts, bool is_manhattan)
      : trees_(starts.n_elem - 1) {
    parallel_for(trees_.size(), [&](Index k) {
      trees_[k] = Tree(samples, starts[k], starts[k + 1], is_manhattan);
    });
  }

  arma::mat scan(const arma::mat& probes, std::span<CandidateList> lists) const override {
    arma::mat minima(trees_.size(), probes.n_cols, arma::fill::none);
    for (Index k = 0; k < trees_.size(); ++k) {
      for (Index j = 0; j < probes.n_cols; ++j) {
        double minimum = arma::datum::inf;
        double bound = arma::datum::inf;
        trees_[k].search(probes.colptr(j), bound, [&](Index row, double value) {
          bound = minimum = std::min(minimum, value);
          if (lists.empty()) return;
          lists[j].offer(row, value);
          bound = std::max(minimum, lists[j].bound());
        });
        minima.at(k, j) = minimum;
      }
    }
    return minima;
  }

 private:
  std::vector<Tree> trees_;
};

}  // namespace

// A search visits about twice as many boxes with each dimension. The Manhattan metric cannot use a
// matrix product, so its trees are faster up to a higher dimension.
bool suits_trees(double class_size, double dimensions, bool is_manhattan) {
  return class_size >= 64 * std::exp2(is_manhattan ? dimensions / 2 : dimensions);
}

std::unique_ptr<SearchIndex> make_trees(const arma::mat& samples, const arma::uvec& starts,
                                        bool is_manhattan) {
  return std::make_unique<Trees>(samples, starts, is_manhattan);
}

}  // namespace neighbors
