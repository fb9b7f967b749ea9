// Confidence intervals for accuracy, and a paired t-test for a difference in accuracy, with a
// cluster-robust variance. They generalize to new data of the same kind: new splits, and also new
// classes or samples. docs/statistics.md has the rationale, the references and the simulations.
//
// Probe i in repeat r has outcome y_i (1 if correct, else 0; for a test, the difference between two
// pipelines) and weight a_i = 1 / (R n_r), for R repeats of n_r probes. The estimate is
// ȳ = Σ_i a_i y_i. Cluster g has weight w_g = Σ_{i∈g} a_i and residual e_g = Σ_{i∈g} a_i (y_i − ȳ).
// The variance V of ȳ is the sum of these components:
//
//   between repeats     s² / R, for the sample variance s² of the repeats' means      ν = R − 1
//   between clusters    c Σ_g e_g² / (1 − w_g)                      ν = max(1 / Σ_g w_g² − 1, 1)
//   class competition   max(Σ_g C_g (C_g − 2 e_g) − Σ_fg E_fg², −Σ_g e_g² / 4)
//
// The second is the bias-reduced (CR2) sandwich estimator of Bell and McCaffrey (2002), with
// degrees of freedom from Kish's effective number of clusters.
//
// With 10 or more tested classes, class is a random effect: the clusters are the classes, c = 1,
// and the competition term is part of their component. E_fg is the total weight of class f's probes
// that have rank 2 and are predicted as g, and C_g is Σ_f E_fg minus its mean over g. If 10 or more
// `group_by` groups are crossed with the classes, they add a second cluster component.
//
// With fewer classes, class is a fixed effect: the clusters are the groups or else the samples, and
// c ≥ 2 is the variance inflation factor of compute_variance_inflation().
//
// The test refers t = ȳ / √V to Student's distribution with the Welch–Satterthwaite degrees of
// freedom V² / Σ_k (V_k² / ν_k). The interval is Wilson's score interval for the effective sample
// size ȳ (1 − ȳ) / V, with the quantile of the same distribution.

#pragma once

#include "common/domain/split.h"
#include "facelab/matrix.h"
#include "measures/measures.h"

namespace facelab {

/// With fewer tested classes or groups, that factor is a fixed effect rather than a random one.
inline constexpr Index kMinRandomEffectLevelCount = 10;

/// The sufficient statistics of one pipeline's outcomes, or of the difference between two.
struct OutcomeTotals {
  double mean = 0;  ///< ȳ.
  arma::vec repeat_means;
  std::vector<arma::vec> cluster_sums;  ///< For each clustering, Σ_{i∈g} a_i y_i of each cluster g.
  arma::sp_mat rank_2_confusion;        ///< E. Empty unless class is a random effect.
};

OutcomeTotals operator-(const OutcomeTotals& first, const OutcomeTotals& second);

/// Returns Wilson's interval for `accuracy`, at confidence level 1 − `alpha`, for the effective
/// sample size that `variance` implies, up to `max_sample_size`.
Interval compute_accuracy_interval(double accuracy, const Variance& variance,
                                   double max_sample_size, double alpha);

/// The same for the `mean` of any measure with a finite range, which is mapped to [0, 1]. For
/// another it is Student's interval, and NaN if `variance` is 0.
Interval compute_measure_interval(const MeasureDefinition& measure, double mean,
                                  const Variance& variance, double max_sample_size, double alpha);

/// Tests whether the mean of `difference`, which has this `variance`, is zero. If only k clusters
/// of the first clustering differ, the p-value is at least 2^(1 − k), the minimum of a two-sided
/// sign test.
PairedTest test_mean_difference(const OutcomeTotals& difference, const Variance& variance);

/// The dependence structure of the probes of one split set.
class SamplingDesign {
 public:
  struct Clustering {
    std::string name;
    IndexList cluster_by_sample;
    arma::vec weights;              // w_g; 0 for a cluster that has no probes.
    double variance_inflation = 1;  // c.

    Index count_tested_clusters() const { return arma::accu(weights > 0); }
    double compute_effective_count() const { return 1 / arma::dot(weights, weights); }
  };

  /// `labels` holds the class of each sample of the dataset. Both must outlive this object.
  SamplingDesign(const SplitSet& split_set, const IndexList& labels);

  /// `predicted` and `ranks` are record_arrays::kPredictedClasses and kRanks of one pipeline,
  /// concatenated over all splits in order.
  OutcomeTotals sum_outcomes(const IndexList& predicted, const IndexList& ranks) const;
  OutcomeTotals sum_outcomes(const std::vector<Repeat>& repeats) const;

  /// Returns the factor, from 1 to 4, by which class competition raises the variance between
  /// classes of `totals`. Class must be a random effect.
  double compute_competition_factor(const OutcomeTotals& totals) const;

  /// Returns the confidence interval for the accuracy, at confidence level 1 − `alpha`.
  Interval compute_interval(const OutcomeTotals& totals, double alpha) const;

  /// Tests the null hypothesis that two pipelines are equally accurate.
  PairedTest test_difference(const OutcomeTotals& first, const OutcomeTotals& second) const;

  /// Names the variance components, as in `classes and repeats`.
  std::string format_variance_sources() const;
  static std::string format_interval_name() { return "Wilson"; }

  const std::vector<Clustering>& clusterings() const { return clusterings_; }
  bool is_class_random() const { return is_class_random_; }
  double max_sample_size() const { return max_sample_size_; }

 private:
  Clustering make_clustering(std::string name, IndexList cluster_by_sample) const;
  /// Each cluster adds variance as test data and again as training data, so the factor is 2. The
  /// repeats of one fixed split do not show the variance due to its training set, so there it is
  /// max(2, 1 + 0.35 · test_cluster_count / train_cluster_count).
  double compute_variance_inflation(const IndexList& cluster_by_sample) const;
  Variance estimate_variance(const OutcomeTotals& totals) const;

  const SplitSet& split_set_;
  const IndexList& labels_;
  arma::vec probe_counts_;  // n_r.
  std::vector<Clustering> clusterings_;
  bool is_class_random_ = false;  // If so, the first clustering is by class.
  double max_sample_size_ = 0;    // The number of tested samples, or of tested groups.
};

}  // namespace facelab
