#include "plan/permutations.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/matrix_conversions.h"
#include "experiment/protocol/folds.h"
#include "plan/probe_checks.h"

namespace facelab {
namespace {

/// Units that may exchange their classes. A unit is the samples of one class that move together.
using ExchangeBlock = std::vector<arma::uvec>;

/// Returns a key for each sample, which is equal for those with the same role in every split.
std::vector<Key> hash_roles(const SplitSet& split_set, Index sample_count) {
  std::vector<Key> roles(sample_count);
  for (std::size_t k = 0; k < split_set.splits.size(); ++k) {
    const Split& split = split_set.splits[k];
    for (const auto& [role, samples] :
         {std::pair("train", &split.train), std::pair("gallery", &split.gallery),
          std::pair("test", &split.test), std::pair("unenrolled", &split.unenrolled),
          std::pair("copy", &split.unscored_duplicates)}) {
      for (const std::uint32_t i : *samples) {
        if (i < sample_count) roles[i] = roles[i].with(k, role);
      }
    }
  }
  return roles;
}

std::vector<ExchangeBlock> list_exchange_blocks(const IndexList& groups, const arma::uvec& labels,
                                                const std::vector<Key>& roles) {
  std::map<Key, std::size_t> block_indices;
  std::vector<ExchangeBlock> blocks;
  const auto add_unit = [&](const Key& key, const arma::uvec& samples) {
    const auto [entry, is_new] = block_indices.try_emplace(key, blocks.size());
    (is_new ? blocks.emplace_back() : blocks[entry->second]).push_back(samples);
  };
  for (const arma::uvec& group : group_indices_by_class(
           groups.empty() ? arma::regspace<arma::uvec>(0, labels.n_elem - 1) : to_uvec(groups))) {
    if (arma::all(labels(group) == labels[group[0]])) {
      std::set<Key> group_roles;
      for (const Index i : group) group_roles.insert(roles[i]);
      add_unit(Key().with(std::vector(std::from_range, group_roles)), group);
      continue;
    }
    for (const Index i : group) add_unit(roles[i].with("group", group[0]), {i});
  }
  return blocks;
}

}  // namespace

void add_permutations(SplitSet& split_set, CombinedLabels population, Index sample_count,
                      Index count, const Random& random, const Resplit& resplit) {
  const arma::uvec labels = population.labels.head(sample_count);
  const std::vector<ExchangeBlock> blocks = list_exchange_blocks(
      split_set.groups, labels,
      resplit ? std::vector<Key>(sample_count) : hash_roles(split_set, sample_count));
  const auto has_several_classes = [&](const ExchangeBlock& block) {
    return std::ranges::any_of(
        block, [&](const arma::uvec& unit) { return labels[unit[0]] != labels[block[0][0]]; });
  };
  if (std::ranges::none_of(blocks, has_several_classes)) {
    refuse(
        "'permutations' cannot move any label: no two samples of different classes have the same "
        "role in every split. Use holdout, k-fold or leave-one-out.");
  }

  for (Index permutation = 0; permutation < count; ++permutation) {
    Random stream = random.branch(permutation);
    arma::uvec permuted = labels;
    for (const ExchangeBlock& block : blocks) {
      const arma::uvec order = stream.permutation(block.size());
      for (Index k = 0; k < block.size(); ++k) permuted(block[k]).fill(labels[block[order[k]][0]]);
    }
    SplitSet variant{.repeat_count = split_set.repeat_count,
                     .splits = resplit ? resplit(permuted) : split_set.splits,
                     .excludes_duplicates = split_set.excludes_duplicates};
    if (resplit) {
      std::vector<std::string> ignored_warnings;
      population.labels.head(sample_count) = permuted;
      check_probes(variant, population, ignored_warnings);
    }
    split_set.permuted_labels.push_back(to_index_list(permuted));
    for (Split& split : variant.splits) {
      split.permutation = permutation + 1;
      split_set.permuted_splits.push_back(std::move(split));
    }
  }
}

}  // namespace facelab
