// Confidence intervals and paired tests for any measure, from a half-sample bootstrap over the
// clusters of significance.h and pair_significance.h. docs/statistics.md has the simulations.
//
// Each replicate b keeps a random half of the clusters, and θ_b is the mean over the repeats of the
// measure on their probes. For a mean over clusters, Var(θ_b) estimates the variance of the whole
// sample's mean without bias. Drawing with replacement would not serve: a class that is drawn twice
// is still one term of a macro average. All pipelines have the same replicates, so the variance of
// a difference is that of the replicates' differences.
//
// The variance V is the sum of c Var(θ_b) for each clustering, with the inflation c of accuracy,
// and of s² / R between the R repeats. If class is a fixed effect, the halves are stratified by it.
// If it is random, a replicate cannot remove a class from the models, so the variance is scaled as
// class competition scales accuracy's. Pairs are clustered by each of their identities, less the
// variance between pairs of identities (Cameron, Gelbach and Miller 2011), and their repeats add
// nothing. The test refers θ / √V to Student's distribution.
#pragma once

#include <map>

#include "measures/repeat_subset.h"
#include "report/analysis/significance.h"

namespace facelab {

/// One measure of one pipeline.
struct BootstrapReplicates {
  double mean = NAN;
  arma::vec repeat_values;
  arma::mat values;  ///< θ_b: replicate_count × clustering_count. NaN where it is undefined.
  OutcomeTotals accuracy{};  ///< Unless the protocol is `pairs`.
};

class BootstrapDesign {
 public:
  /// All arguments must outlive this object.
  BootstrapDesign(const SplitSet& split_set, const DatasetInfo& dataset,
                  const MeasureDefinition& measure);

  /// `repeats` must be ok, and have values of the measure.
  BootstrapReplicates resample(const std::vector<Repeat>& repeats) const;

  /// Both give NaN if more than a quarter of the replicates have no value. The interval is Wilson's
  /// if the measure has a finite range, and otherwise Student's.
  Interval compute_interval(const BootstrapReplicates& replicates, double alpha) const;
  PairedTest test_difference(const BootstrapReplicates& first,
                             const BootstrapReplicates& second) const;

  /// Names the variance components, as in `classes and repeats`.
  const std::string& format_variance_sources() const { return variance_sources_; }
  std::string format_interval_name() const;

 private:
  struct Clustering {
    std::vector<IndexList> clusters;                 // By split and probe, numbered from 0.
    std::vector<std::vector<bool>> is_kept;          // By replicate and cluster.
    std::map<std::uint64_t, std::uint32_t> indices;  // By the value of `get_cluster`.
    double degrees_of_freedom = 1;
    double coefficient = 1;  // c, or −1 for the pairs of identities.
  };

  /// `get_cluster` and `get_stratum` receive a split and a position in its Split::list_probes().
  using ProbeFunction = std::function<std::uint64_t(const Split&, std::size_t)>;
  void add_clustering(const ProbeFunction& get_cluster, const ProbeFunction& get_stratum,
                      double coefficient);
  /// `index` is a linear index into BootstrapReplicates::values. NaN if the replicate is empty.
  double evaluate_replicate(const Repeat& repeat, Index index, RepeatSubsetter& subsetter) const;
  Variance estimate_variance(const BootstrapReplicates& replicates) const;

  const SplitSet& split_set_;
  const DatasetInfo& dataset_;
  const MeasureDefinition& measure_;
  std::optional<SamplingDesign> accuracy_design_;  // Unless the protocol is `pairs`.
  std::vector<Clustering> clusterings_;
  std::string variance_sources_;
  double max_sample_size_ = 0;
  double min_stratum_size_ = INFINITY;
};

}  // namespace facelab
