// The metrics that are summed feature by feature. Their reduced distances are the distances.

#include "search.h"

namespace neighbors {
namespace {

/// A panel interleaves this many samples, feature by feature, and each vector lane sums for one.
constexpr Index kPanelSize = 32;
constexpr Index kFeatureBlockSize = 64;
/// In parts of this size, the compiler keeps a panel's sums in registers.
constexpr Index kRegisterWidth = 8;

/// A block of one probe's features. Most of a histogram is y = 0, where the term of both metrics
/// is |x| and needs no division.
struct FeatureBlock {
  FeatureBlock(const double* probe_values, Index first, Index end)
      : probe(probe_values), count(end - first) {
    std::array<Index, kFeatureBlockSize> nonzero;
    for (Index k = first; k < end; ++k) {
      features[zero_count] = nonzero[k - first - zero_count] = k;
      zero_count += probe[k] == 0 ? 1 : 0;
      can_pair &= (probe[k] == 0) | (probe[k] > 1e-80);
    }
    std::copy_n(nonzero.begin(), count - zero_count, features.begin() + zero_count);
  }

  const double* probe;
  Index count;
  Index zero_count = 0;
  bool can_pair = true;  // No value is so small that a product of three would underflow.
  std::array<Index, kFeatureBlockSize> features;  // Those that are zero come first.
};

/// Adds the terms of each probe's block to its sums, which are `stride` apart.
FACELAB_VECTORIZED void add_distances(const double* panel, std::span<const FeatureBlock> blocks,
                                      bool is_chi_square, double* all_sums, Index stride) {
  for (const auto& [probe, count, zero_count, can_pair, features] : blocks) {
    std::array<double, kPanelSize> sums{};
    const auto add_to_all = [&] [[gnu::always_inline]] (auto get_term) {
#pragma GCC unroll 4
      for (Index part = 0; part < kPanelSize; part += kRegisterWidth) {
        for (Index i = 0; i < kRegisterWidth; ++i) sums[part + i] += get_term(part + i);
      }
    };
    const auto add = [&] [[gnu::always_inline]] (Index first, Index end, auto term) {
      for (Index n = first; n < end; ++n) {
        const double* values = panel + features[n] * kPanelSize;
        const double y = probe[features[n]];
        add_to_all([&](Index i) { return term(values[i], y); });
      }
    };
    if (is_chi_square) {
      add(0, zero_count, [](double x, double /*y*/) { return x; });
      // Divisions take most of the time, so two fractions share one.
      Index n = zero_count;
      for (; n + 1 < count && can_pair; n += 2) {
        const double* us = panel + features[n] * kPanelSize;
        const double* xs = panel + features[n + 1] * kPanelSize;
        const double v = probe[features[n]];
        const double y = probe[features[n + 1]];
        add_to_all([&](Index i) {
          const double u = us[i];
          const double x = xs[i];
          return ((u - v) * (u - v) * (x + y) + (x - y) * (x - y) * (u + v)) / ((u + v) * (x + y));
        });
      }
      add(n, count, [](double x, double y) { return (x - y) * (x - y) / (x + y); });
    } else {
      add(0, zero_count, [](double x, double /*y*/) { return std::abs(x); });
      add(zero_count, count, [](double x, double y) { return std::abs(x - y); });
    }
    for (Index i = 0; i < kPanelSize; ++i) all_sums[i] += sums[i];
    all_sums += stride;
  }
}

class ElementwiseSearch final : public Search {
 public:
  ElementwiseSearch(const TrainingSet& training, bool is_chi_square, Index k)
      : Search(training), is_chi_square_(is_chi_square) {
    if (!is_chi_square &&
        suits_trees(arma::mean(gallery.class_sizes()), gallery.coordinates(), true)) {
      const arma::uvec starts = sort_rows_by_class(k);
      index = make_trees(gallery.samples_at(order), starts, true);
      return;
    }
    panels_ = allocate_matrix(kPanelSize * gallery.coordinates(),
                              (gallery.size() + kPanelSize - 1) / kPanelSize);
    for (Index panel = 0; panel < panels_.n_cols; ++panel) {
      arma::uvec indices =
          arma::regspace<arma::uvec>(panel * kPanelSize, (panel + 1) * kPanelSize - 1);
      const arma::mat samples = gallery.samples_at(indices.clamp(0, gallery.size() - 1));
      check_signs(samples);
      arma::mat(panels_.colptr(panel), kPanelSize, samples.n_rows, false, true) = samples.t();
    }
  }

 private:
  Index get_block_size() const override { return index ? 96 : 32; }

  QueryLoader make_loader(const ProbeBatch& probes) const override {
    return [this, &matrix = probes.matrix()](Index first, Index count) {
      Queries queries{alias_columns(matrix, first, count), {}};
      check_signs(queries.matrix);
      return queries;
    };
  }

  void check_signs(const arma::mat& samples) const {
    if (is_chi_square_) check_chi_square_signs(samples);
  }

  arma::mat scan(const Queries& queries, std::span<CandidateList> lists) const override {
    const arma::mat& probes = queries.matrix;
    arma::mat sums(kPanelSize * panels_.n_cols, probes.n_cols);
    std::vector<FeatureBlock> blocks;
    for (Index first = 0; first < probes.n_rows; first += kFeatureBlockSize) {
      blocks.clear();
      for (Index j = 0; j < probes.n_cols; ++j)
        blocks.emplace_back(probes.colptr(j), first,
                            std::min(first + kFeatureBlockSize, probes.n_rows));
      for (Index panel = 0; panel < panels_.n_cols; ++panel) {
        add_distances(panels_.colptr(panel), blocks, is_chi_square_,
                      &sums.at(panel * kPanelSize, 0), sums.n_rows);
      }
    }
    return scan_values((is_chi_square_ ? 2 : 1) * sums.head_rows(gallery.size()), lists);
  }

  Tolerance get_tolerance(const Queries& /*queries*/, Index /*column*/) const override {
    return {kTiedDistance, 0};
  }

  bool is_chi_square_;
  arma::mat panels_;  // One per column. The last is padded with duplicates.
};

}  // namespace

void check_chi_square_signs(const arma::mat& samples) {
  if (samples.min() < 0) decline("the chi-square metric needs features that are not negative");
}

std::unique_ptr<Search> make_elementwise_search(const TrainingSet& gallery, bool is_chi_square,
                                                Index k) {
  return std::make_unique<ElementwiseSearch>(gallery, is_chi_square, k);
}

}  // namespace neighbors
