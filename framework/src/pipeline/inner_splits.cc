#include "pipeline/inner_splits.h"

#include <set>

#include "experiment/protocol/folds.h"

namespace facelab {
namespace {

constexpr Index kMaxFoldCount = 5;

using OriginList = std::vector<Origin>;

std::set<Index> collect_values(const OriginList& origins, const arma::uvec& positions,
                               Index Origin::* field) {
  std::set<Index> values;
  for (const Index i : positions) values.insert(origins[i].*field);
  return values;
}

/// The positions of the samples that are in none of `groups`.
arma::uvec find_outside_groups(const OriginList& origins, const std::set<Index>& groups) {
  std::vector<Index> kept;
  for (Index i = 0; i < origins.size(); ++i) {
    if (!groups.contains(origins[i].group)) kept.push_back(i);
  }
  return arma::conv_to<arma::uvec>::from(kept);
}

/// The classes that have samples in two groups or more, each as the positions of its samples.
std::vector<arma::uvec> find_divisible_classes(const OriginList& origins,
                                               const arma::uvec& classes) {
  std::vector<arma::uvec> members = group_indices_by_class(classes);
  std::erase_if(members, [&](const arma::uvec& positions) {
    return collect_values(origins, positions, &Origin::group).size() < 2;
  });
  return members;
}

std::vector<InnerSplit> make_sample_folds(const Origins& origins, const OriginList& pool,
                                          const arma::uvec& classes, const Random& random) {
  arma::uvec groups(pool.size());
  std::ranges::transform(pool, groups.begin(), &Origin::group);
  const Index count = std::min<Index>(kMaxFoldCount, group_indices_by_class(groups).size());
  if (count < 2) return {};
  const arma::uvec folds =
      assign_folds(classes, origins.has_groups ? groups : arma::uvec(), count, random);
  std::vector<InnerSplit> splits;
  for (Index fold = 0; fold < count; ++fold) {
    const arma::uvec test = arma::find(folds == fold);
    const std::set<Index> held_out = collect_values(pool, test, &Origin::group);
    splits.push_back({find_outside_groups(origins.train, held_out),
                      find_outside_groups(origins.gallery, held_out), test, test[0]});
  }
  return splits;
}

std::vector<InnerSplit> make_class_folds(const OriginList& origins, const arma::uvec& classes,
                                         const std::vector<arma::uvec>& members, Random random) {
  const Index count = std::min<Index>(kMaxFoldCount, members.size() / 2);
  const arma::uvec order = random.permutation(members.size());
  std::vector<InnerSplit> splits(count);
  for (Index fold = 0; fold < count; ++fold) {
    std::vector<Index> gallery;
    std::vector<Index> test;
    arma::uvec is_held_out(classes.n_elem);
    for (Index k = fold; k < members.size(); k += count) {
      const arma::uvec& positions = members[order[k]];
      gallery.push_back(positions[random.uniform_index(positions.n_elem)]);
      std::ranges::copy_if(positions, std::back_inserter(test), [&](Index i) {
        return origins[i].group != origins[gallery.back()].group;
      });
      is_held_out(positions).ones();
    }
    splits[fold] = {arma::find(is_held_out == 0), arma::uvec(gallery), arma::uvec(test), fold};
  }
  return splits;
}

void exclude_duplicates(const OriginList& train, const OriginList& pool, InnerSplit& split) {
  std::set<Index> seen = collect_values(train, split.train, &Origin::original);
  seen.merge(collect_values(pool, split.gallery, &Origin::original));
  std::vector<Index> unseen;
  std::ranges::copy_if(split.test, std::back_inserter(unseen),
                       [&](Index i) { return !seen.contains(pool[i].original); });
  split.test = arma::conv_to<arma::uvec>::from(unseen);
}

}  // namespace

InnerSplits make_inner_splits(const Origins& origins, const arma::uvec& train_classes,
                              const arma::uvec& gallery_classes, const Random& random) {
  constexpr std::size_t kMinClassCount = 4;
  InnerSplits result;
  if (origins.gallery.empty()) {
    result.splits = make_sample_folds(origins, origins.train, train_classes, random);
  } else {
    const bool is_gallery_too_small =
        2 * find_divisible_classes(origins.gallery, gallery_classes).size() <
        group_indices_by_class(gallery_classes).size();
    const std::vector<arma::uvec> divisible = find_divisible_classes(origins.train, train_classes);
    result.pool_is_gallery = !is_gallery_too_small || divisible.size() < kMinClassCount;
    result.splits = result.pool_is_gallery
                        ? make_sample_folds(origins, origins.gallery, gallery_classes, random)
                        : make_class_folds(origins.train, train_classes, divisible, random);
  }
  for (InnerSplit& split : result.splits) {
    exclude_duplicates(origins.train, result.pool_is_gallery ? origins.gallery : origins.train,
                       split);
  }
  std::erase_if(result.splits,
                [](const InnerSplit& split) { return split.test.empty() || split.train.empty(); });
  return result;
}

InnerSplits make_impostor_splits(const Origins& origins, const arma::uvec& train_classes,
                                 const arma::uvec& gallery_classes, Index excluded_block_count) {
  constexpr Index kMaxBlockCount = 40;
  InnerSplits result{.pool_is_gallery = !origins.gallery.empty(), .splits = {}};
  const arma::uvec enrolled = arma::unique(gallery_classes);
  const Index block_size = (enrolled.n_elem + kMaxBlockCount - 1) / kMaxBlockCount;
  for (Index first = 0; first < enrolled.n_elem; first += block_size) {
    arma::uvec is_excluded(std::max(train_classes.max(), enrolled.max()) + 1);
    arma::uvec is_tested = is_excluded;
    for (Index k = first; k < first + excluded_block_count * block_size; ++k)
      is_excluded[enrolled[k % enrolled.n_elem]] = 1;
    is_tested(enrolled.subvec(first, std::min(first + block_size, enrolled.n_elem) - 1)).ones();
    const arma::uvec gallery = arma::find(is_excluded(gallery_classes) == 0);
    result.splits.push_back({arma::find(is_excluded(train_classes) == 0),
                             result.pool_is_gallery ? gallery : arma::uvec(),
                             arma::find(is_tested(gallery_classes)), first / block_size});
  }
  return result;
}

}  // namespace facelab
