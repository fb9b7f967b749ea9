// The confidence interval and the paired test of significance.h, for the accuracy on pairs.
//
// Pair i has outcome y_i and weight a_i = 1 / (R K n_k), for R repeats of K tested folds, of which
// its own has n_k pairs. Pairs that share an identity are dependent, and an impostor pair has two.
// With e_S = Σ_{i∈S} a_i (y_i − ȳ) and w_S = Σ_{i∈S} a_i, the variance of ȳ is the larger of:
//
//   between identities   Σ_g e_g² / (1 − w_g) − Σ_{g<h} e_gh²    ν = (Σ_g w_g)² / Σ_g w_g² − 1
//   between folds        s² / K                                  ν = K − 1
//
// The first is the dyadic cluster-robust estimator (Aronow, Samii and Assenova 2015): g is the set
// of pairs with identity g, and gh that of the pairs with both. The second is LFW's squared
// standard error, for the sample variance s² of the folds' means, averaged over the repeats, which
// add no identity. It alone contains the variance that is due to each fold's own threshold and
// fitted model.

#pragma once

#include "report/analysis/significance.h"

namespace facelab {

/// Returns the variance between identities, from e_g, w_g and Σ_{g<h} e_gh².
Variance estimate_dyadic_variance(const arma::vec& residuals, const arma::vec& weights,
                                  double dyad_sum_of_squares);

class PairSamplingDesign {
 public:
  /// `labels` holds the identity of each sample of the dataset.
  PairSamplingDesign(const SplitSet& split_set, const IndexList& labels);

  /// `is_correct` has one element for each pair, concatenated over all splits in order.
  OutcomeTotals sum_outcomes(const std::vector<bool>& is_correct) const;

  /// As in SamplingDesign.
  Interval compute_interval(const OutcomeTotals& totals, double alpha) const;
  PairedTest test_difference(const OutcomeTotals& first, const OutcomeTotals& second) const;
  static std::string format_variance_sources() { return "identities and folds"; }
  static std::string format_interval_name() { return "Wilson"; }

 private:
  /// The indices of OutcomeTotals::cluster_sums.
  enum Clustering : std::size_t { kIdentities, kDyads, kFolds };

  struct PairClusters {
    double weight;
    std::array<std::uint32_t, 2> identities;
    std::uint32_t dyad;  // Unused if the identities are equal.
    std::uint32_t fold;
  };

  Variance estimate_variance(const OutcomeTotals& totals) const;

  std::vector<PairClusters> pairs_;
  std::array<Index, 3> cluster_counts_{};
  std::vector<arma::vec> weights_;  // w_S, indexed by Clustering.
  Index repeat_count_;
  double max_sample_size_ = 0;  // The number of pairs in one repeat.
};

}  // namespace facelab
