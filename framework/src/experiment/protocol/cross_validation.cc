// The protocols that test every sample once in each repeat.

#include <numeric>

#include "experiment/protocol/folds.h"
#include "experiment/protocol/protocol.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr auto kFolds = Integer("folds", "The number of folds.").at_least(2).by_default(5);

arma::uvec get_group_indices(const SplitRequest& request) {
  return request.metadata.compute_group_indices(request.settings.find(kGroupBy).value_or(""));
}

/// Returns one split for each fold, with that fold as its test set. `fold_indices` has one element
/// per sample.
std::vector<Split> make_fold_splits(const arma::uvec& fold_indices) {
  std::vector<Split> splits(fold_indices.max() + 1);
  if (splits.size() < 2) refuse("all the samples are in one group, so none can be held out.");
  for (std::uint32_t i = 0; i < fold_indices.n_elem; ++i) {
    splits[fold_indices[i]].fold = fold_indices[i];
    splits[fold_indices[i]].test.push_back(i);
  }
  return splits;
}

std::vector<SplitSet> split_k_fold(const SplitRequest& request) {
  const arma::uvec groups = get_group_indices(request);
  return generate_repeats(request, [&](Random random, std::string& /*note*/) {
    const Index fold_count = request.settings[kFolds];
    const Index unit_count = groups.empty() ? request.metadata.size() : groups.max() + 1;
    if (fold_count > unit_count) {
      decline("cannot make {} folds from {}", fold_count,
              pluralize(unit_count, groups.empty() ? "sample" : "group"));
    }
    return make_fold_splits(assign_folds(request.metadata.labels, groups, fold_count, random));
  });
}

std::vector<SplitSet> split_leave_one_out(const SplitRequest& request) {
  arma::uvec groups = get_group_indices(request);
  if (groups.empty()) groups = arma::regspace<arma::uvec>(0, request.metadata.size() - 1);
  return generate_repeats(
      request, [&](Random /*random*/, std::string& /*note*/) { return make_fold_splits(groups); });
}

std::vector<SplitSet> split_resubstitution(const SplitRequest& request) {
  IndexList indices(request.metadata.size());
  std::ranges::iota(indices, 0);
  return generate_repeats(request, [&](Random /*random*/, std::string& /*note*/) {
    return std::vector<Split>{{.train = indices, .test = indices}};
  });
}

}  // namespace

Protocol make_k_fold_protocol() {
  return {"k-fold",
          "cross-validation",
          "Stratified k-fold cross-validation. Every sample is tested once in each repeat.",
          {kFolds, kRepeats.by_default(1), kGroupBy},
          split_k_fold};
}

Protocol make_leave_one_out_protocol() {
  return {"leave-one-out",
          "leave-one-out",
          "Leave-one-out cross-validation. Tests each sample, or each group, after training on all "
          "the others.",
          {kGroupBy, kRepeats.by_default(1)},
          split_leave_one_out};
}

Protocol make_resubstitution_protocol() {
  return {"resubstitution",
          "testing on the training set",
          "Uses all samples for both training and testing.",
          {kRepeats.by_default(1)},
          split_resubstitution};
}

}  // namespace facelab
