#include <facelab/huge_pages.h>
#include <facelab/parallel.h>

#include <cfloat>

#include "search_index.h"

namespace neighbors {
namespace {

// The products of this many samples and probes stay in registers.
constexpr Index kTileSize = 6;
constexpr Index kPanelWidth = 16;
/// This many samples are excluded together.
constexpr Index kGroupSize = 3 * kTileSize;

/// The maximum product of each probe with any of `count` samples. Each column of `panels` has
/// kPanelWidth interleaved probes. A matrix product would spend as long on storing all the
/// products. Fused multiply-adds change the rounding, but within its bound, so no result changes.
[[gnu::optimize("fp-contract=fast")]] FACELAB_VECTORIZED void find_max_products(
    const float* samples, Index count, const arma::fmat& panels, float* __restrict maxima) {
  const Index length = panels.n_rows / kPanelWidth;
  std::fill_n(maxima, kPanelWidth * panels.n_cols, -arma::fdatum::inf);
  for (Index first = 0; first < count; first += kTileSize) {
    std::array<const float*, kTileSize> tile;
    for (Index j = 0; j < kTileSize; ++j)
      tile[j] = samples + std::min(first + j, count - 1) * length;
    for (Index panel = 0; panel < panels.n_cols; ++panel) {
      const float* probes = panels.colptr(panel);
      std::array<std::array<float, kPanelWidth>, kTileSize> sums{};
      for (Index k = 0; k < length; ++k, probes += kPanelWidth) {
#pragma GCC unroll 6
        for (Index j = 0; j < kTileSize; ++j) {
          for (Index i = 0; i < kPanelWidth; ++i) sums[j][i] += tile[j][k] * probes[i];
        }
      }
      float* best = maxima + panel * kPanelWidth;
#pragma GCC unroll 6
      for (Index j = 0; j < kTileSize; ++j) {
        for (Index i = 0; i < kPanelWidth; ++i)
          best[i] = sums[j][i] > best[i] ? sums[j][i] : best[i];
      }
    }
  }
}

/// The largest in each row of `columns` columns.
FACELAB_VECTORIZED void find_row_maxima(const float* values, Index rows, Index columns,
                                        float* __restrict largest) {
  std::copy_n(values, rows, largest);
  for (Index j = 1; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i)
      largest[i] = values[j * rows + i] > largest[i] ? values[j * rows + i] : largest[i];
  }
}

FACELAB_VECTORIZED bool any_reaches(const float* values, const float* limits, Index count) {
  int reached = 0;
  for (Index i = 0; i < count; ++i) reached |= values[i] < limits[i] ? 0 : 1;
  return reached != 0;
}

FACELAB_VECTORIZED double squared_distance(const double* x, const double* y, Index count) {
  std::array<double, 8> lanes{};
  Index k = 0;
  for (; k + lanes.size() <= count; k += lanes.size()) {
    for (Index i = 0; i < lanes.size(); ++i)
      lanes[i] += (x[k + i] - y[k + i]) * (x[k + i] - y[k + i]);
  }
  double sum = std::accumulate(lanes.begin(), lanes.end(), 0.0);
  for (; k < count; ++k) sum += (x[k] - y[k]) * (x[k] - y[k]);
  return sum;
}

class Prefilter final : public SearchIndex {
 public:
  Prefilter(const arma::mat& samples, const arma::uvec& starts);

  arma::mat scan(const arma::mat& probes, std::span<CandidateList> lists) const override;

 private:
  struct RoundedProbes {
    arma::fmat panels;  // In the unit, each probe and then a 1; as find_max_products() takes them.
    arma::fvec error_bounds;  // By how much two of its similarities can be in the wrong order.
  };

  RoundedProbes round_probes(const arma::mat& probes) const;
  arma::fmat find_group_maxima(Index label, const arma::fmat& panels) const;
  arma::fvec compute_list_limits(const std::vector<arma::fmat>& group_maxima,
                                 const arma::mat& probes,
                                 std::span<const CandidateList> lists) const;

  const arma::mat& samples_;
  const arma::uvec& starts_;
  double unit_;  // The largest norm of a sample.
  // In that unit, each sample x and then −|x|² / 2. Its product with a probe y and a 1 is its
  // similarity, (|y|² − |x − y|²) / 2.
  arma::fmat rounded_;
};

Prefilter::Prefilter(const arma::mat& samples, const arma::uvec& starts)
    : samples_(samples),
      starts_(starts),
      rounded_(samples.n_rows + 1, samples.n_cols, arma::fill::none) {
  prefer_huge_pages(rounded_.memptr(), sizeof(float) * rounded_.n_elem);
  const arma::rowvec norms = squared_norms(samples);
  unit_ = norms.max() > 0 ? std::sqrt(norms.max()) : 1;
  for (Index j = 0; j < samples.n_cols; ++j) {
    for (Index k = 0; k < samples.n_rows; ++k)
      rounded_.at(k, j) = static_cast<float>(samples.at(k, j) / unit_);
    rounded_.at(samples.n_rows, j) = static_cast<float>(-norms[j] / (2 * unit_ * unit_));
  }
}

/// The maximum similarity in each group of the class's samples (a column) to each probe (a row).
arma::fmat Prefilter::find_group_maxima(Index label, const arma::fmat& panels) const {
  const Index size = starts_[label + 1] - starts_[label];
  arma::fmat group_maxima(kPanelWidth * panels.n_cols, (size + kGroupSize - 1) / kGroupSize,
                          arma::fill::none);
  for (Index first = 0; first < size; first += kGroupSize) {
    find_max_products(rounded_.colptr(starts_[label] + first), std::min(kGroupSize, size - first),
                      panels, group_maxima.colptr(first / kGroupSize));
  }
  return group_maxima;
}

Prefilter::RoundedProbes Prefilter::round_probes(const arma::mat& probes) const {
  constexpr double kMaxNorm = 1e30;  // A probe past this would overflow, and excludes nothing.
  // A similarity is off by at most (d + 3) ε / 2 times |x| |y| + |x|² / 2, and two are compared.
  const arma::vec norms = arma::sqrt(squared_norms(probes)).t() / unit_;
  arma::vec error_bounds =
      static_cast<double>(probes.n_rows + 5) * arma::fdatum::eps * (norms + 0.5);
  error_bounds(arma::find(norms > kMaxNorm)).fill(arma::datum::inf);
  arma::fmat panels(kPanelWidth * rounded_.n_rows, (probes.n_cols + kPanelWidth - 1) / kPanelWidth,
                    arma::fill::ones);
  for (Index j = 0; j < probes.n_cols; ++j) {
    for (Index k = 0; k < probes.n_rows; ++k) {
      panels.at(k * kPanelWidth + j % kPanelWidth, j / kPanelWidth) =
          static_cast<float>(std::clamp(probes.at(k, j) / unit_, -kMaxNorm, kMaxNorm));
    }
  }
  return {std::move(panels), arma::conv_to<arma::fvec>::from(error_bounds)};
}

/// The minimum similarity with which a sample can enter each probe's list. Each of a probe's
/// k closest groups has a sample as close as the last of them, so the k nearest are no farther.
arma::fvec Prefilter::compute_list_limits(const std::vector<arma::fmat>& group_maxima,
                                          const arma::mat& probes,
                                          std::span<const CandidateList> lists) const {
  // For each probe, a heap of its k largest similarities so far, with the smallest on top.
  arma::fmat heaps(lists[0].k, probes.n_cols, arma::fill::value(-arma::fdatum::inf));
  arma::fvec limits = heaps.row(0).t();
  for (const arma::fmat& class_maxima : group_maxima) {
    for (Index group = 0; group < class_maxima.n_cols; ++group) {
      if (!any_reaches(class_maxima.colptr(group), limits.memptr(), limits.n_elem)) continue;
      for (Index j = 0; j < probes.n_cols; ++j) {
        if (class_maxima.at(j, group) <= limits[j]) continue;
        const std::span heap(heaps.colptr(j), heaps.n_rows);
        std::ranges::pop_heap(heap, std::greater());
        heap.back() = class_maxima.at(j, group);
        std::ranges::push_heap(heap, std::greater());
        limits[j] = heap[0];
      }
    }
  }
  for (Index j = 0; j < probes.n_cols; ++j) {
    // Samples that tie with the last are needed too. None is farther than |x| + |y|.
    const double farthest = std::pow(unit_ + arma::norm(probes.col(j)), 2);
    const double tie =
        (lists[j].tolerance.get_upper_bound(farthest) - farthest) / (2 * unit_ * unit_);
    limits[j] -= static_cast<float>(std::min<double>(tie, FLT_MAX));
  }
  return limits;
}

arma::mat Prefilter::scan(const arma::mat& probes, std::span<CandidateList> lists) const {
  const RoundedProbes rounded = round_probes(probes);
  std::vector<arma::fmat> group_maxima(starts_.n_elem - 1);
  parallel_for(group_maxima.size(), [&](Index label) {
    group_maxima[label] = find_group_maxima(label, rounded.panels);
  });
  const arma::fvec list_limits =
      lists.empty() ? arma::fvec() : compute_list_limits(group_maxima, probes, lists);

  arma::mat minima(group_maxima.size(), probes.n_cols, arma::fill::value(arma::datum::inf));
  for (Index label = 0; label < group_maxima.size(); ++label) {
    const arma::fmat& class_maxima = group_maxima[label];
    arma::fvec limits(class_maxima.n_rows);
    find_row_maxima(class_maxima.memptr(), class_maxima.n_rows, class_maxima.n_cols,
                    limits.memptr());
    limits.resize(probes.n_cols);
    if (!lists.empty()) limits = arma::min(limits, list_limits);
    limits -= rounded.error_bounds;
    for (Index group = 0; group < class_maxima.n_cols; ++group) {
      if (!any_reaches(class_maxima.colptr(group), limits.memptr(), limits.n_elem)) continue;
      const Index first = starts_[label] + group * kGroupSize;
      for (Index j = 0; j < probes.n_cols; ++j) {
        if (class_maxima.at(j, group) < limits[j]) continue;
        for (Index row = first; row < std::min(first + kGroupSize, starts_[label + 1]); ++row) {
          const double value =
              squared_distance(samples_.colptr(row), probes.colptr(j), probes.n_rows);
          minima.at(label, j) = std::min(minima.at(label, j), value);
          if (!lists.empty()) lists[j].offer(row, value);
        }
      }
    }
  }
  return minima;
}

}  // namespace

std::unique_ptr<SearchIndex> make_prefilter(const arma::mat& samples, const arma::uvec& starts) {
  return std::make_unique<Prefilter>(samples, starts);
}

}  // namespace neighbors
