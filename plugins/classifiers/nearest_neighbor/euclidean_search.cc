// The metrics whose reduced distance is the squared Euclidean distance. For the cosines, samples
// are normalized, so that 1 − cos is half their squared distance.

#include <facelab/parallel.h>
#include <facelab/span.h>

#include "search.h"

namespace neighbors {
namespace {

/// Sets minima[k] to `probe_norm` plus the minimum of norms[i] − 2 products[i], for i from
/// starts[k] up to starts[k + 1]. Both arrays begin at starts[0].
FACELAB_VECTORIZED void find_class_minima(const double* norms, const double* products,
                                          double probe_norm, std::span<const Index> starts,
                                          double* __restrict minima) {
  const Index class_count = starts.size() - 1;
  if (starts.back() - starts[0] == class_count) {
    for (Index k = 0; k < class_count; ++k) minima[k] = norms[k] - 2 * products[k] + probe_norm;
    return;
  }
  constexpr Index kLaneCount = 16;
  for (Index k = 0; k < class_count; ++k) {
    double best = arma::datum::inf;
    Index i = starts[k] - starts[0];
    const Index end = starts[k + 1] - starts[0];
    if (end - i >= 4 * kLaneCount) {
      std::array<double, kLaneCount> lanes;
      lanes.fill(best);
      for (; i + kLaneCount <= end; i += kLaneCount) {
#pragma GCC unroll 1
        for (Index j = 0; j < kLaneCount; ++j) {
          const double value = norms[i + j] - 2 * products[i + j];
          lanes[j] = value < lanes[j] ? value : lanes[j];
        }
      }
      best = std::ranges::min(lanes);
    }
    for (; i < end; ++i) best = std::min(best, norms[i] - 2 * products[i]);
    minima[k] = best + probe_norm;
  }
}

/// Normalizes the columns. A zero vector gets an extra axis, which is orthogonal to all others.
arma::mat normalize_samples(arma::mat samples) {
  const arma::rowvec norms = arma::sqrt(squared_norms(samples));
  samples.resize(samples.n_rows + 1, samples.n_cols);
  for (Index j = 0; j < samples.n_cols; ++j) {
    if (norms[j] > 0) samples.col(j) /= norms[j];
    if (norms[j] == 0) samples(samples.n_rows - 1, j) = 1;
  }
  return samples;
}

class EuclideanSearch final : public Search {
 public:
  EuclideanSearch(const TrainingSet& training, const std::string& metric, Index k)
      : Search(training), is_cosine_(metric.ends_with("cosine")), starts_(sort_rows_by_class(k)) {
    if (is_cosine_) check_short_samples(gallery);
    if (metric == "mahalanobis-cosine") weights_ = compute_mahalanobis_weights(gallery);
    if (!is_cosine_) mean_ = gallery.mean();
    load_samples();
    if (suits_trees(arma::mean(gallery.class_sizes()), gallery.coordinates(), false)) {
      index = make_trees(samples_, starts_, false);
    } else if (gallery.size() >= kMinPrefilterClassSize * gallery.classes()) {
      index = make_prefilter(samples_, starts_);
    } else {
      squared_norms_ = squared_norms(samples_);
    }
  }

 private:
  Index get_block_size() const override {
    return index
               ? 64
               : std::max((1 << 16) / gallery.size(), std::clamp<Index>(samples_.n_rows, 64, 512));
  }

  QueryLoader make_loader(const ProbeBatch& probes) const override {
    return [this, &matrix = probes.matrix()](Index first, Index count) {
      Queries queries{prepare(alias_columns(matrix, first, count)), {}};
      queries.squared_norms = squared_norms(queries.matrix);
      return queries;
    };
  }

  /// Centers `samples` or, for the cosines, normalizes them.
  arma::mat prepare(const arma::mat& samples) const {
    if (!is_cosine_) return samples.each_col() - mean_;
    return normalize_samples(weights_.empty() ? samples : samples.each_col() % weights_);
  }

  void load_samples() {
    constexpr Index kBlockSize = 256;
    samples_ = allocate_matrix(gallery.coordinates() + (is_cosine_ ? 1 : 0), order.n_elem);
    parallel_for_blocks(order.n_elem, kBlockSize, [&](Index first, Index count) {
      const arma::span columns(first, first + count - 1);
      samples_.cols(columns) = prepare(gallery.samples_at(order(columns)));
    });
  }

  /// Multiplies a tile of the gallery at a time, so that the products stay in the cache.
  arma::mat scan(const Queries& queries, std::span<CandidateList> lists) const override {
    constexpr Index kProductsPerTile = 1 << 19;
    const Index tile_size = kProductsPerTile / std::max<Index>(queries.matrix.n_cols, 256);
    std::vector<Index> tile_labels = {0};
    while (tile_labels.back() < gallery.classes()) {
      const Index end =
          std::min(starts_[tile_labels.back()] + std::max<Index>(tile_size, 1), starts_.back());
      tile_labels.push_back(std::ranges::lower_bound(starts_, end) - starts_.begin());
    }
    arma::mat minima = allocate_matrix(gallery.classes(), queries.matrix.n_cols);
    const Index tile_count = tile_labels.size() - 1;
    parallel_for(
        tile_count,
        [&](Index i) { scan_tile(queries, tile_labels[i], tile_labels[i + 1], lists, minima); },
        lists.empty() ? tile_count : 1);
    return minima;
  }

  /// Fills the rows of `minima` from `first_label` up to `end_label`.
  void scan_tile(const Queries& queries, Index first_label, Index end_label,
                 std::span<CandidateList> lists, arma::mat& minima) const {
    // |x − y|² = |x|² − 2 x·y + |y|², which cancels if it is tiny relative to the probe's norm.
    constexpr double kMinRelativeValue = 1e-7;
    const Index first = starts_[first_label];
    const arma::mat products =
        alias_columns(samples_, first, starts_[end_label] - first).t() * queries.matrix;
    const double* norms = squared_norms_.colptr(first);
    for (Index j = 0; j < products.n_cols; ++j) {
      const double norm = queries.squared_norms[j];
      const std::span values(&minima.at(first_label, j), end_label - first_label);
      find_class_minima(norms, products.colptr(j), norm, {&starts_[first_label], values.size() + 1},
                        values.data());
      for (Index k = first_label; !lists.empty() && k < end_label; ++k) {
        if (minima.at(k, j) >= lists[j].bound()) continue;
        for (Index i = starts_[k] - first; i < starts_[k + 1] - first; ++i)
          lists[j].offer(first + i, std::max(norms[i] - 2 * products.at(i, j) + norm, 0.0));
      }
      if (count_at_most(values, kMinRelativeValue * norm) == 0) continue;
      for (Index k = first_label; k < end_label; ++k) {
        if (minima.at(k, j) > kMinRelativeValue * norm) continue;
        const arma::mat members = samples_.cols(starts_[k], starts_[k + 1] - 1);
        minima.at(k, j) = squared_norms(members.each_col() - queries.matrix.col(j)).min();
      }
    }
  }

  void convert_to_similarities(arma::vec& values) const override {
    convert_squared_distances(values, is_cosine_);
  }

  Tolerance get_tolerance(const Queries& queries, Index column) const override {
    return {8 * kTiedDistance, 8 * kTiedDistance * queries.squared_norms[column]};
  }

  arma::uvec refine_ties(const arma::uvec& rows, const arma::vec& probe) const override {
    const arma::mat candidates = samples_.cols(rows);
    const arma::rowvec exact = arma::sqrt(squared_norms(candidates.each_col() - probe));
    const double tolerance = kTiedDistance * (arma::norm(probe) + arma::norm(candidates.col(0)));
    return rows(arma::find(exact <= exact.min() + tolerance));
  }

  bool is_cosine_;
  arma::vec mean_;
  arma::vec weights_;
  arma::mat samples_;  // Prepared, and sorted by class.
  arma::uvec starts_;  // Of each class.
  arma::rowvec squared_norms_;
};

}  // namespace

arma::vec compute_mahalanobis_weights(const TrainingSet& training) {
  const arma::vec& deviations = training.standard_deviations();
  arma::vec weights = 1 / deviations;
  weights(arma::find(deviations <= kTiedDistance * arma::abs(training.mean()))).zeros();
  return weights;
}

std::unique_ptr<Search> make_euclidean_search(const TrainingSet& gallery, const std::string& metric,
                                              Index k) {
  return std::make_unique<EuclideanSearch>(gallery, metric, k);
}

}  // namespace neighbors
