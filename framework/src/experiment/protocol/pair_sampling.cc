#include "experiment/protocol/pair_sampling.h"

#include <ranges>
#include <unordered_map>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

using SamplePair = std::array<std::uint32_t, 2>;

/// Samples pairs without replacement: a Fisher–Yates shuffle of their numbers that stores only the
/// displaced ones.
class PairSampler {
 public:
  /// Adds the pairs of `sample` with each of `partners`, which must outlive this object.
  void add_pairs(std::uint32_t sample, std::span<const std::uint32_t> partners) {
    if (partners.empty()) return;
    rows_.push_back({remaining_count_, sample, partners});
    remaining_count_ += partners.size();
  }

  Index remaining_count() const { return remaining_count_; }

  /// Either sample is first with equal probability.
  SamplePair take_pair(Random& random) {
    const auto get_entry = [&](Index i) { return displaced_.contains(i) ? displaced_.at(i) : i; };
    const Index position = random.uniform_index(remaining_count_--);
    const Index number = get_entry(position);
    displaced_[position] = get_entry(remaining_count_);
    const Row& row = *std::prev(std::ranges::upper_bound(rows_, number, {}, &Row::first_number));
    SamplePair pair = {row.sample, row.partners[number - row.first_number]};
    if (random.uniform_index(2) == 1) std::swap(pair[0], pair[1]);
    return pair;
  }

 private:
  struct Row {
    Index first_number;
    std::uint32_t sample;
    std::span<const std::uint32_t> partners;
  };

  std::vector<Row> rows_;
  Index remaining_count_ = 0;
  std::unordered_map<Index, Index> displaced_;
};

PairList sample_fold(const std::vector<IndexList>& classes, Index pairs_per_fold, Random random) {
  const IndexList samples(std::from_range, classes | std::views::join);
  std::vector<PairSampler> class_samplers;
  PairSampler impostor_sampler;
  Index genuine_count = 0;
  for (Index class_end = 0; const IndexList& members : classes) {
    class_end += members.size();
    class_samplers.emplace_back();
    for (Index i = 0; i < members.size(); ++i) {
      class_samplers.back().add_pairs(members[i], std::span(members).subspan(i + 1));
      impostor_sampler.add_pairs(members[i], std::span(samples).subspan(class_end));
    }
    genuine_count += class_samplers.back().remaining_count();
  }
  const Index half_size =
      std::min({pairs_per_fold / 2, genuine_count, impostor_sampler.remaining_count()});
  PairList pairs;
  while (pairs.size() < half_size) {
    std::erase_if(class_samplers,
                  [](const PairSampler& other) { return other.remaining_count() == 0; });
    for (Index k = 0; k < class_samplers.size() && pairs.size() < half_size; ++k) {
      const auto [reference, probe] = class_samplers[k].take_pair(random);
      pairs.add(reference, probe, true);
    }
  }
  while (pairs.size() < 2 * half_size) {
    const auto [reference, probe] = impostor_sampler.take_pair(random);
    pairs.add(reference, probe, false);
  }
  return pairs;
}

}  // namespace

std::vector<PairList> sample_pairs(const SplitRequest& request, std::optional<Index> fold_count,
                                   Index pairs_per_fold, Random random) {
  const DatasetMetadata& metadata = request.metadata;
  std::vector<IndexList> classes(metadata.classes.size());
  const arma::uvec order = random.permutation(classes.size());
  for (std::uint32_t i = 0; i < metadata.size(); ++i) {
    if (!request.excludes_duplicates || metadata.first_occurrences[i] == i)
      classes[order[metadata.labels[i]]].push_back(i);
  }
  std::erase(classes, IndexList());
  // The classes that have genuine pairs come first, so that the folds share them equally.
  const Index divisible_count =
      std::ranges::stable_partition(classes,
                                    [](const IndexList& members) { return members.size() > 1; })
          .begin() -
      classes.begin();
  const Index max_fold_count = std::min<Index>(divisible_count, classes.size() / 2);
  const Index count =
      fold_count.value_or(std::clamp<Index>(max_fold_count, 2, kDefaultPairFoldCount));
  if (count > max_fold_count) {
    decline("{} folds of pairs need {} classes, {} of them with two samples or more; got {} and {}",
            count, 2 * count, count, classes.size(), divisible_count);
  }
  std::vector<PairList> folds;
  for (Index fold = 0; fold < count; ++fold) {
    std::vector<IndexList> fold_classes;
    for (Index k = fold; k < classes.size(); k += count)
      fold_classes.push_back(std::move(classes[k]));
    folds.push_back(sample_fold(fold_classes, pairs_per_fold, random.branch(fold)));
  }
  return folds;
}

}  // namespace facelab
