#include "experiment/protocol/folds.h"

#include <map>

namespace facelab {
namespace {

/// Visits the groups in random order, and assigns each to the fold that has the fewest samples of
/// its classes so far. Ties go to the smallest fold.
arma::uvec assign_group_folds(const arma::uvec& labels, const arma::uvec& groups, Index fold_count,
                              Random& random) {
  const std::vector<arma::uvec> members = group_indices_by_class(groups);
  arma::umat class_counts(labels.max() + 1, fold_count);
  arma::uvec fold_sizes(fold_count);
  arma::uvec fold_indices(labels.n_elem);
  for (const Index group : random.permutation(members.size())) {
    const arma::uvec group_labels = labels(members[group]);
    const arma::uvec overlaps = arma::sum(class_counts.rows(group_labels), 0).t();
    const Index fold = arma::uvec(overlaps * (labels.n_elem + 1) + fold_sizes).index_min();
    for (const Index label : group_labels) ++class_counts(label, fold);
    fold_sizes[fold] += group_labels.n_elem;
    fold_indices(members[group]).fill(fold);
  }
  return fold_indices;
}

}  // namespace

std::vector<arma::uvec> group_indices_by_class(const arma::uvec& labels) {
  std::map<Index, Index> class_indices;
  std::vector<std::vector<Index>> members;
  for (Index i = 0; i < labels.n_elem; ++i) {
    const auto [iterator, is_new] = class_indices.emplace(labels[i], members.size());
    if (is_new) members.emplace_back();
    members[iterator->second].push_back(i);
  }
  return {members.begin(), members.end()};
}

arma::uvec assign_folds(const arma::uvec& labels, const arma::uvec& groups, Index fold_count,
                        Random random) {
  if (!groups.empty()) return assign_group_folds(labels, groups, fold_count, random);
  arma::uvec fold_indices(labels.n_elem);
  Index assigned_count = 0;
  for (const arma::uvec& members : group_indices_by_class(labels)) {
    for (const Index i : random.permutation(members.n_elem))
      fold_indices[members[i]] = assigned_count++ % fold_count;
  }
  return fold_indices;
}

}  // namespace facelab
