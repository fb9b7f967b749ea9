// The label permutations of a protocol's `permutations`.
//
// Under the null hypothesis, that the features are independent of the class, each permuted run must
// be distributed as the true one. So a permutation keeps the structure that the labels have:
//
// - A group of one class gets the class of another such group. A group of several classes has its
//   labels permuted within it.
// - A protocol that draws splits from the labels or the groups draws them again, with the same
//   random stream. Under any other, the splits stay, and labels move only between samples that have
//   the same role in every split.
#pragma once

#include "data/dataset.h"

namespace facelab {

/// Returns the splits for other labels, or none if the protocol declines them.
using Resplit = std::function<std::vector<Split>(const arma::uvec& labels)>;

/// Adds `count` permutations to `split_set`. `resplit` is null if its splits are fixed. Refuses if
/// no label can move.
void add_permutations(SplitSet& split_set, CombinedLabels population, Index sample_count,
                      Index count, const Random& random, const Resplit& resplit);

}  // namespace facelab
