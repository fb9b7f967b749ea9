#pragma once

#include "facelab/random.h"

namespace facelab {

/// Returns the ascending sample indices of each class. Classes are ordered by their first
/// appearance in `labels`.
std::vector<arma::uvec> group_indices_by_class(const arma::uvec& labels);

/// Returns the fold index of each sample for stratified k-fold cross-validation: every fold has
/// about the same fraction of each class. `labels` and `groups` have one element per sample. Unless
/// `groups` is empty, all samples of a group are in the same fold. Requires at least `fold_count`
/// samples, or groups.
arma::uvec assign_folds(const arma::uvec& labels, const arma::uvec& groups, Index fold_count,
                        Random random);

}  // namespace facelab
