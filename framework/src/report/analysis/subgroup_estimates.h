// Measures, with confidence intervals, on the probes that have one value of an attribute.
//
// A probe is in one cluster or two. For a pair, they are its identities. Otherwise they are chosen
// as in significance.h, among the subgroup's probes: with 10 or more classes, the class and any
// group; with fewer, the group or else the sample, with the variance inflation factor c = 2.
//
// A measure with MeasureDefinition::list_outcomes is a proportion, pooled over the folds. In the
// notation of pair_significance.h, its variance between clusters is c (Σ_g e_g² / (1 − w_g) −
// Σ_{g<h} e_gh²). Any other measure has c times the variance of the delete-a-group jackknife (Kott
// 2001): the clusters are assigned round-robin to G ≤ 20 blocks, θ_b is the measure without the
// probes of block b, and V = (G − 1) / G Σ_b (θ_b − mean θ)², with ν = G − 1. Both add the variance
// between repeats.

#pragma once

#include <set>

#include "measures/measures.h"

namespace facelab {

/// One measure in one subgroup. The counts are summed over the repeats.
struct SubgroupEstimate {
  std::size_t trial_count = 0;               ///< The denominator of a proportion, or all probes.
  std::optional<std::size_t> event_count{};  ///< The numerator of a proportion.
  Estimate estimate{};                       ///< Over the repeats that have trials.
  Interval interval{};
  std::set<std::string> notes{};  ///< See Applicability::notes.
};

/// Returns the estimates of one cell, by value of `attribute` and then by element of `measures`.
/// All `repeats` must be ok. The intervals have confidence
/// level 1 − `alpha`.
std::vector<std::vector<SubgroupEstimate>> estimate_subgroups(
    const SplitSet& split_set, const DatasetInfo& dataset, const std::vector<Repeat>& repeats,
    const Attribute& attribute, std::span<const MeasureDefinition> measures, double alpha);

}  // namespace facelab
