// The search from inner products alone. Reduced distances are squared Euclidean distances: for the
// cosine, those between the samples at unit norm.

#include "search.h"

namespace neighbors {
namespace {

class GramSearch final : public Search {
 public:
  GramSearch(const TrainingSet& training, bool is_cosine)
      : Search(training), squared_norms_(training.squared_norms()), is_cosine_(is_cosine) {}

 private:
  /// About 24 MB of the Gram matrix, in whole strips of the byte kernels.
  Index get_block_size() const override {
    return std::max<Index>((3 << 20) / gallery.size() / 12, 1) * 12;
  }

  QueryLoader make_loader(const ProbeBatch& probes) const override {
    return [&probes, &norms = probes.squared_norms()](Index first, Index count) {
      return Queries{probes.compute_gram_block(first, count),
                     norms.subvec(first, first + count - 1)};
    };
  }

  /// One probe at a time, so that its reduced distances stay in the cache.
  arma::mat scan(const Queries& queries, std::span<CandidateList> lists) const override {
    arma::mat minima(gallery.classes(), queries.matrix.n_cols, arma::fill::none);
    arma::vec values(gallery.size(), arma::fill::none);
    for (Index j = 0; j < minima.n_cols; ++j) {
      compute_values(queries.matrix.colptr(j), queries.squared_norms[j], values);
      minima.col(j) = scan_values(values, lists.empty() ? lists : lists.subspan(j, 1));
    }
    return minima;
  }

  void compute_values(const double* products, double probe_norm, arma::vec& values) const {
    const double* norms = squared_norms_.memptr();
    double* output = values.memptr();
    const Index count = values.n_elem;
    if (!is_cosine_) {
      for (Index i = 0; i < count; ++i)
        output[i] = std::max(norms[i] + probe_norm - 2 * products[i], 0.0);
      return;
    }
    // A zero vector is orthogonal to every other vector, and equal to a zero vector.
    for (Index i = 0; i < count; ++i) {
      const double scale = std::sqrt(norms[i] * probe_norm);
      output[i] = scale > 0                ? std::max(2 - 2 * products[i] / scale, 0.0)
                  : norms[i] == probe_norm ? 0
                                           : 2;
    }
  }

  void convert_to_similarities(arma::vec& values) const override {
    convert_squared_distances(values, is_cosine_);
  }

  /// For 8-bit images this stays below 1, so their integer values tie only when they are equal.
  Tolerance get_tolerance(const Queries& queries, Index column) const override {
    constexpr double kRoundingError = 1e-13;
    return is_cosine_ ? Tolerance{0, kRoundingError}
                      : Tolerance{kRoundingError, kRoundingError * queries.squared_norms[column]};
  }

  const arma::rowvec& squared_norms_;
  bool is_cosine_;
};

}  // namespace

std::unique_ptr<Search> make_gram_search(const TrainingSet& gallery, bool is_cosine) {
  return std::make_unique<GramSearch>(gallery, is_cosine);
}

}  // namespace neighbors
