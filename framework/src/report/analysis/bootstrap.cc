#include "report/analysis/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/support/stop_requests.h"
#include "facelab/parallel.h"
#include "facelab/random.h"
#include "report/analysis/pair_decisions.h"

namespace facelab {
namespace {

constexpr Index kReplicateCount = 200;

/// The mean of fewer repeats varies more between clusters, so this limit is conservative.
constexpr Index kMaxResampledRepeatCount = 10;

/// Returns whether each cluster is in a random half of its stratum, for each replicate.
std::vector<std::vector<bool>> draw_half_samples(const std::map<std::uint64_t, IndexList>& strata,
                                                 std::size_t cluster_count, Random random) {
  std::vector is_kept(kReplicateCount, std::vector<bool>(cluster_count));
  for (std::vector<bool>& replicate : is_kept) {
    for (const auto& [stratum, clusters] : strata) {
      const arma::uvec order = random.permutation(clusters.size());
      const Index count = (clusters.size() + random.uniform_index(2)) / 2;
      for (Index k = 0; k < count; ++k) replicate[clusters[order[k]]] = true;
    }
  }
  return is_kept;
}

/// Satterthwaite's, for a statistic that weights the strata equally, as balanced accuracy does.
double compute_stratified_degrees_of_freedom(const std::map<std::uint64_t, IndexList>& strata) {
  Variance total{0, 1};
  for (const auto& [stratum, clusters] : strata) {
    const auto size = static_cast<double>(clusters.size());
    total = total + Variance{1 / size, std::max(size - 1, 1.0)};
  }
  return total.degrees_of_freedom;
}

std::uint32_t get_probe_sample(const Split& split, std::size_t position) {
  return position < split.test.size() ? split.test[position]
                                      : split.unenrolled[position - split.test.size()];
}

double evaluate_repeat(const MeasureDefinition& measure, const Repeat& repeat,
                       const DatasetInfo& dataset) {
  AccumulatorCache accumulators(repeat, dataset);
  return measure.evaluate(accumulators).value.value();
}

/// Whether `repeat` is from format 1 or 2, and so cannot show how the false accepts vary.
bool lacks_false_accepts(const Repeat& repeat, const DatasetInfo& dataset) {
  const Record& record = repeat.folds[0].record;
  return dataset.classes.size() > 2 && record.verification.false_accepts.size() > 1 &&
         record.arrays.get(record_arrays::kFalseAcceptsByProbe).empty();
}

}  // namespace

BootstrapDesign::BootstrapDesign(const SplitSet& split_set, const DatasetInfo& dataset,
                                 const MeasureDefinition& measure)
    : split_set_(split_set), dataset_(dataset), measure_(measure) {
  const ProbeFunction get_class = [&](const Split& split, std::size_t i) {
    return dataset.labels[get_probe_sample(split, i)];
  };
  if (split_set.has_pairs()) {
    const ProbeFunction get_reference_class = [&](const Split& split, std::size_t i) {
      return dataset.labels[split_set.get_pairs(split.repeat, split.fold).references[i]];
    };
    add_clustering(get_class, nullptr, 1);
    add_clustering(get_reference_class, nullptr, 1);
    add_clustering(
        [&](const Split& split, std::size_t i) {
          return get_class(split, i) * dataset.classes.size() + get_reference_class(split, i);
        },
        nullptr, -1);
    variance_sources_ = "identities";
    for (const Split& split : split_set.splits)
      max_sample_size_ += static_cast<double>(split.test.size()) / split_set.repeat_count;
    return;
  }

  const SamplingDesign& design = accuracy_design_.emplace(split_set, dataset.labels);
  // False accepts vary more at a low FAR than at the EER, from which a replicate scales them.
  const double threshold_inflation =
      measure.has_impostor_threshold && dataset.classes.size() > 2 ? 2 : 1;
  const bool is_stratified =
      !design.is_class_random() && is_refinement(split_set.groups, dataset.labels);
  for (const SamplingDesign::Clustering& clustering : design.clusterings()) {
    add_clustering(
        [&](const Split& split, std::size_t i) {
          return clustering.cluster_by_sample[get_probe_sample(split, i)];
        },
        is_stratified ? get_class : nullptr, threshold_inflation * clustering.variance_inflation);
  }
  variance_sources_ = design.format_variance_sources();
  if (!is_stratified) min_stratum_size_ = max_sample_size_ = design.max_sample_size();
}

void BootstrapDesign::add_clustering(const ProbeFunction& get_cluster,
                                     const ProbeFunction& get_stratum, double coefficient) {
  Clustering clustering{.clusters = {}, .is_kept = {}, .indices = {}, .coefficient = coefficient};
  const bool reads_unenrolled_probes =
      measure_.has_impostor_threshold && !measure_.uses_verification_counts;
  std::map<std::uint64_t, IndexList> strata;
  std::vector<double> sizes;
  for (const Split& split : split_set_.splits) {
    if (split.repeat >= kMaxResampledRepeatCount) break;
    IndexList& clusters = clustering.clusters.emplace_back();
    for (std::size_t i = 0;
         i < split.test.size() + (reads_unenrolled_probes ? split.unenrolled.size() : 0); ++i) {
      const auto [entry, is_new] =
          clustering.indices.try_emplace(get_cluster(split, i), sizes.size());
      if (is_new) strata[get_stratum ? get_stratum(split, i) : 0].push_back(sizes.size());
      if (is_new) sizes.push_back(0);
      ++sizes[clusters.emplace_back(entry->second)];
    }
  }
  clustering.is_kept =
      draw_half_samples(strata, sizes.size(), Random(1).branch(clusterings_.size()));
  const arma::vec weights = arma::normalise(arma::vec(sizes), 1);
  const double degrees_of_freedom =
      std::clamp(1 / arma::dot(weights, weights) - 1, 1.0,
                 std::max(1.0, compute_stratified_degrees_of_freedom(strata)));
  // The variance of the replicates is itself an estimate.
  clustering.degrees_of_freedom = 1 / (1 / degrees_of_freedom + 1.0 / (kReplicateCount - 1));
  double inverse_size_sum = 0;
  for (const auto& [stratum, clusters] : strata) {
    min_stratum_size_ = std::min(min_stratum_size_, static_cast<double>(clusters.size()));
    inverse_size_sum += 1 / static_cast<double>(clusters.size());
  }
  // A small class without errors adds no variance, so Kish's size for equally weighted strata
  // limits an interval's.
  if (get_stratum) max_sample_size_ = std::pow(strata.size(), 2) / inverse_size_sum;
  clusterings_.push_back(std::move(clustering));
}

double BootstrapDesign::evaluate_replicate(const Repeat& repeat, Index index,
                                           RepeatSubsetter& subsetter) const {
  const Clustering& clustering = clusterings_[index / kReplicateCount];
  const std::vector<bool>& is_kept = clustering.is_kept[index % kReplicateCount];
  const auto first_split =
      std::ranges::lower_bound(split_set_.splits, repeat.folds[0].split->repeat, {},
                               &Split::repeat) -
      split_set_.splits.begin();
  Repeat& subset = subsetter.select_clusters(std::span(clustering.clusters).subspan(first_split),
                                             is_kept, dataset_.labels);
  // The thresholds of the FMR and the FNMR vary too. One clustering adds that variance.
  if (repeat.has_pairs() && measure_.list_outcomes && index < kReplicateCount) {
    const auto thresholds =
        reselect_clean_thresholds(split_set_, repeat, [&](std::uint32_t sample) {
          // An identity of an untested fold follows an arbitrary cluster.
          const auto found = clustering.indices.find(dataset_.labels[sample]);
          return is_kept[found != clustering.indices.end()
                             ? found->second
                             : dataset_.labels[sample] % is_kept.size()];
        });
    for (SplitResult& fold : subset.folds)
      fold.decisions.clean_threshold = thresholds.at(fold.split->fold);
  }
  return subset.folds.empty() ? NAN : evaluate_repeat(measure_, subset, dataset_);
}

BootstrapReplicates BootstrapDesign::resample(const std::vector<Repeat>& repeats) const {
  BootstrapReplicates replicates{
      NAN, arma::vec(repeats.size()),
      arma::mat(kReplicateCount, clusterings_.size(), arma::fill::value(NAN))};
  for (Index r = 0; r < repeats.size(); ++r)
    replicates.repeat_values[r] = evaluate_repeat(measure_, repeats[r], dataset_);
  replicates.mean = arma::mean(replicates.repeat_values);
  if (accuracy_design_) replicates.accuracy = accuracy_design_->sum_outcomes(repeats);
  if (measure_.uses_verification_counts && lacks_false_accepts(repeats[0], dataset_))
    return replicates;

  constexpr Index kTaskCount = 4;
  const auto resampled =
      std::span(repeats).first(std::min<Index>(repeats.size(), kMaxResampledRepeatCount));
  parallel_for(kTaskCount, [&](Index task) {
    std::vector<RepeatSubsetter> subsetters(resampled.begin(), resampled.end());
    for (Index k = task; k < replicates.values.n_elem; k += kTaskCount) {
      throw_if_stop_requested();
      // A repeat may lack a value in a replicate, so each one's deviation is averaged.
      std::vector<double> deviations;
      for (Index r = 0; r < resampled.size(); ++r)
        deviations.push_back(evaluate_replicate(repeats[r], k, subsetters[r]) -
                             replicates.repeat_values[r]);
      replicates.values[k] = replicates.mean + compute_estimate(deviations).mean;
    }
  });
  return replicates;
}

Variance BootstrapDesign::estimate_variance(const BootstrapReplicates& replicates) const {
  Variance total{0, clusterings_[0].degrees_of_freedom};
  double largest = 0;
  for (Index k = 0; k < clusterings_.size(); ++k) {
    const arma::vec column = replicates.values.col(k);
    const arma::vec values = column(arma::find_finite(column));
    if (4 * values.n_elem < 3 * kReplicateCount) return {NAN};
    const bool has_competition = k == 0 && accuracy_design_ &&
                                 accuracy_design_->is_class_random() &&
                                 !measure_.uses_verification_counts;
    const double factor =
        has_competition ? accuracy_design_->compute_competition_factor(replicates.accuracy) : 1;
    const Variance component{factor * clusterings_[k].coefficient * arma::var(values),
                             clusterings_[k].degrees_of_freedom};
    largest = std::max(largest, component.value);
    total = split_set_.has_pairs()
                ? Variance{total.value + component.value, total.degrees_of_freedom}
                : total + component;
  }
  total.value = std::max(total.value, largest);
  const auto repeat_count = static_cast<double>(replicates.repeat_values.n_elem);
  if (repeat_count < 2 || split_set_.has_pairs()) return total;
  return total + Variance{arma::var(replicates.repeat_values) / repeat_count, repeat_count - 1};
}

std::string BootstrapDesign::format_interval_name() const {
  return std::isfinite(measure_.range.high - measure_.range.low) ? "Wilson with a bootstrap"
                                                                 : "Student with a bootstrap";
}

Interval BootstrapDesign::compute_interval(const BootstrapReplicates& replicates,
                                           double alpha) const {
  const Variance variance = estimate_variance(replicates);
  if (std::isnan(variance.value)) return {};
  // A constant measure, as without any error, shows nothing about its variance.
  const bool is_constant = variance.value <= 1e-20;
  return compute_measure_interval(measure_, replicates.mean, variance,
                                  is_constant ? min_stratum_size_ : max_sample_size_, alpha);
}

PairedTest BootstrapDesign::test_difference(const BootstrapReplicates& first,
                                            const BootstrapReplicates& second) const {
  constexpr double kRelativeTolerance = 1e-13;
  const BootstrapReplicates difference{
      first.mean - second.mean, first.repeat_values - second.repeat_values,
      first.values - second.values, first.accuracy - second.accuracy};
  const Variance variance = estimate_variance(difference);
  if (std::isnan(variance.value)) return {};
  if (std::abs(difference.mean) <= kRelativeTolerance * std::abs(first.mean)) return {0, 1};
  PairedTest test = compute_t_test(difference.mean, variance);
  // The smallest stratum may decide the measure, and its k clusters have the same sign with
  // probability 2^(1 − k).
  const auto cluster_count = static_cast<double>(clusterings_[0].is_kept[0].size());
  test.p_value = std::max(test.p_value, std::exp2(1 - std::min(cluster_count, min_stratum_size_)));
  return test;
}

}  // namespace facelab
