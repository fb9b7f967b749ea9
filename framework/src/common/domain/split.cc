#include "common/domain/split.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

namespace facelab {
namespace {

IndexList list_distinct_samples(std::span<const PairList> folds) {
  IndexList samples;
  for (const PairList& pairs : folds) {
    samples.append_range(pairs.references);
    samples.append_range(pairs.probes);
  }
  std::ranges::sort(samples);
  samples.erase(std::ranges::unique(samples).begin(), samples.end());
  return samples;
}

}  // namespace

void PairList::add(std::uint32_t reference, std::uint32_t probe, bool has_one_identity) {
  references.push_back(reference);
  probes.push_back(probe);
  is_genuine.push_back(has_one_identity ? 1 : 0);
}

IndexList PairList::list_samples() const { return list_distinct_samples({this, 1}); }

IndexList Split::list_training_samples(std::size_t sample_count) const {
  if (!train.empty()) return train;
  IndexList held_out = test;
  held_out.append_range(unscored_duplicates);
  std::ranges::sort(held_out);
  held_out.push_back(sample_count);
  IndexList samples;
  samples.reserve(sample_count);
  for (std::uint32_t first = 0; const std::uint32_t end : held_out) {
    samples.append_range(std::views::iota(first, end));
    first = end + 1;
  }
  return samples;
}

IndexList Split::list_probes() const {
  IndexList samples = test;
  samples.append_range(unenrolled);
  return samples;
}

IndexList SplitSet::list_paired_samples() const { return list_distinct_samples(pair_folds); }

bool SplitSet::has_fitting_samples(const Split& split) const {
  return split.train !=
         get_pairs(split.repeat, (split.fold + 1) % count_pair_folds()).list_samples();
}

IndexList SplitSet::list_validation_folds(const Split& split, bool is_fitted) const {
  const auto first_repeat = std::span(splits).first(splits.size() / repeat_count);
  const auto get_next = [this](std::uint32_t fold) { return (fold + 1) % count_pair_folds(); };
  if (is_fitted) return {get_next(split.fold)};
  IndexList folds;
  for (std::uint32_t fold = get_next(split.fold);
       !std::ranges::contains(first_repeat, fold, &Split::fold); fold = get_next(fold))
    folds.push_back(fold);
  return folds;
}

bool SplitSet::is_resampled() const {
  if (splits.empty() || splits.back().repeat == splits[0].repeat) return false;
  std::set<Key> distinct_splits;
  for (const Split& split : splits) {
    const bool is_new =
        distinct_splits.insert(Key().with(split.train, split.gallery, split.test)).second;
    if (is_new && split.repeat > splits[0].repeat) return true;
  }
  return false;
}

}  // namespace facelab
