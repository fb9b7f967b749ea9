#pragma once

#include <facelab/reductions.h>

#include "search_index.h"

namespace neighbors {

/// From this mean class size on, the Euclidean search uses make_prefilter().
inline constexpr Index kMinPrefilterClassSize = 256;

/// Finds the gallery samples nearest to probes, under one metric. Ties go to the earlier sample.
class Search {
 public:
  virtual ~Search() = default;

  /// With `k` = 1, a class's score is minus the distance to its nearest sample. Otherwise that is
  /// the verification score, and the classes are ranked by the votes of the k nearest samples.
  Scores score(const ProbeBatch& probes, Index k) const;

 protected:
  /// Some probes, as one search needs them.
  struct Queries {
    arma::mat matrix;            ///< A column for each probe.
    arma::rowvec squared_norms;  ///< Of the probes. Empty if the search has no use for them.
  };

  /// Returns the probes `first` to `first + count - 1`. Thread-safe.
  using QueryLoader = std::function<Queries(Index first, Index count)>;

  explicit Search(const TrainingSet& training) : gallery(training) {}

  /// How many probes one thread searches at a time.
  virtual Index get_block_size() const = 0;

  virtual QueryLoader make_loader(const ProbeBatch& probes) const = 0;

  /// As SearchIndex::scan(), by computing all the reduced distances.
  virtual arma::mat scan(const Queries& queries, std::span<CandidateList> lists) const = 0;

  /// scan() from `values`, the reduced distances in the gallery's order: gallery_size ×
  /// probe_count.
  arma::mat scan_values(const arma::mat& values, std::span<CandidateList> lists) const;

  /// Replaces reduced distances by the negated distances.
  virtual void convert_to_similarities(arma::vec& values) const { values *= -1; }

  /// The same for squared Euclidean distances: for a cosine, those of samples at unit norm.
  static void convert_squared_distances(arma::vec& values, bool is_cosine);

  virtual Tolerance get_tolerance(const Queries& queries, Index column) const = 0;

  /// Of `rows`, whose reduced distances tie, those that still tie when measured more precisely.
  virtual arma::uvec refine_ties(const arma::uvec& rows, const arma::vec& /*probe*/) const {
    return rows;
  }

  /// Sets `order` to sort the rows by class, and returns the `starts` of a SearchIndex. It may omit
  /// all but the first `k` of any exact duplicates, which could never be selected.
  arma::uvec sort_rows_by_class(Index k);

  const TrainingSet& gallery;
  arma::uvec order;  ///< Each row's index in the gallery. Empty if they are in the gallery's order.
  std::unique_ptr<SearchIndex> index;  ///< If set, it replaces scan().

 private:
  struct Neighbors {
    /// Minus the distance to each class's nearest sample: class_count × probe_count. Among tied
    /// classes, that of the earliest sample is one ulp ahead.
    arma::mat similarities;
    /// How many of the k nearest samples are in each class. Empty if k is 1.
    arma::mat votes;
  };

  /// Converts column j of `found.similarities`, which holds the result of scan(), and counts the
  /// votes of `list`, if that is given.
  void finish_probe(const Queries& queries, Index j, CandidateList* list, Neighbors& found) const;

  Neighbors find_neighbors(const Queries& queries, Index k) const;
  Index get_sample_index(Index row) const { return order.empty() ? row : order[row]; }

  arma::mat scan_fastest(const Queries& queries, std::span<CandidateList> lists) const {
    return index ? index->scan(queries.matrix, lists) : scan(queries, lists);
  }

  /// The gallery indices of the k nearest samples in `list`, nearest first.
  std::vector<Index> select_nearest(const arma::vec& probe, CandidateList& list) const;
};

/// For the Euclidean metric and the two cosines. `k` is that of Search::score().
std::unique_ptr<Search> make_euclidean_search(const TrainingSet& gallery, const std::string& metric,
                                              Index k);

/// For the Euclidean and cosine metrics, from ProbeBatch::gram().
std::unique_ptr<Search> make_gram_search(const TrainingSet& gallery, bool is_cosine);

/// For the Manhattan and chi-square metrics.
std::unique_ptr<Search> make_elementwise_search(const TrainingSet& gallery, bool is_chi_square,
                                                Index k);

/// For Yang's metric.
std::unique_ptr<Search> make_yang_search(const TrainingSet& gallery);

/// Minus the distance within each pair. `training` is read for `mahalanobis-cosine` and `yang`.
PairScorer make_pair_scorer(const TrainingSet* training, const std::string& metric);

/// The reciprocal of each feature's standard deviation, or 0 for a constant feature.
arma::vec compute_mahalanobis_weights(const TrainingSet& training);

/// These decline input for which the metric is undefined.
void check_chi_square_signs(const arma::mat& samples);
void check_yang_format(const Format& format);

}  // namespace neighbors
