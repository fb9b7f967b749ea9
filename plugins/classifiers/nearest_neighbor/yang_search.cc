// Yang's distance between two matrices of features: the sum of the distances between their columns.

#include "search.h"

namespace neighbors {
namespace {

class YangSearch final : public Search {
 public:
  explicit YangSearch(const TrainingSet& training) : Search(training) {
    check_yang_format(gallery.format());
    const arma::mat centered = gallery.samples().each_col() - gallery.mean();
    for (Index k = 0; k < gallery.format().width; ++k)
      columns_.emplace_back(centered.rows(get_feature_indices(k)));
  }

 private:
  Index get_block_size() const override { return 64; }

  QueryLoader make_loader(const ProbeBatch& probes) const override {
    return [&matrix = probes.matrix(), &mean = gallery.mean()](Index first, Index count) {
      return Queries{alias_columns(matrix, first, count).each_col() - mean, {}};
    };
  }

  /// The indices of the features in one column of the feature matrix.
  arma::uvec get_feature_indices(Index column) const {
    return arma::regspace<arma::uvec>(0, gallery.format().height - 1) * gallery.format().width +
           column;
  }

  arma::mat scan(const Queries& queries, std::span<CandidateList> lists) const override {
    arma::mat sums(gallery.size(), queries.matrix.n_cols);
    for (Index k = 0; k < columns_.size(); ++k)
      sums +=
          arma::sqrt(squared_distances(columns_[k], queries.matrix.rows(get_feature_indices(k))));
    return scan_values(sums, lists);
  }

  Tolerance get_tolerance(const Queries& queries, Index column) const override {
    return {kTiedDistance, kTiedDistance * arma::norm(queries.matrix.unsafe_col(column))};
  }

  std::vector<arma::mat> columns_;  // For each column of the matrix, that of every sample.
};

}  // namespace

void check_yang_format(const Format& format) {
  if (format.height == 1) decline("the yang metric needs a matrix of features, as 2dpca gives");
  if (format.channels > 1)
    decline("the yang metric needs grayscale images; add the step 'grayscale'");
}

std::unique_ptr<Search> make_yang_search(const TrainingSet& gallery) {
  return std::make_unique<YangSearch>(gallery);
}

}  // namespace neighbors
