#pragma once

#include "common/domain/label.h"
#include "common/support/key.h"
#include "facelab/types.h"

namespace facelab {

using IndexList = std::vector<std::uint32_t>;

/// One fold of the protocol `pairs`. Each member has one element for each pair.
struct PairList {
  IndexList references{};  ///< The index of its first sample.
  IndexList probes{};      ///< The index of its second sample.
  IndexList is_genuine{};  ///< 1 if they have one identity, and otherwise 0.

  std::size_t size() const { return probes.size(); }
  void add(std::uint32_t reference, std::uint32_t probe, bool has_one_identity);
  /// Returns the distinct samples of the pairs, ascending.
  IndexList list_samples() const;
};

/// One training set and its probes, as ascending sample indices. No sample is in both `test` and
/// `unscored_duplicates`. The samples of a `learn_on` dataset are indexed after those of the tested
/// dataset.
///
/// Under the protocol `pairs`, a split is a tested fold, and `test` is its PairList::probes.
/// `train` has the samples of all folds but that one and the next; if there are none, those of the
/// next.
struct Split {
  Key key{};
  std::uint32_t repeat = 0;
  std::uint32_t fold = 0;
  IndexList train{};    ///< Empty means all other samples; see list_training_samples().
  IndexList gallery{};  ///< Empty if the training samples are the gallery.
  IndexList test{};
  /// Unenrolled probes. They count in the open-set measures and as impostor trials, and not in
  /// accuracy.
  IndexList unenrolled{};
  /// Samples that are excluded from `test` because the training set or gallery has a duplicate.
  IndexList unscored_duplicates{};
  std::uint32_t duplicate_count =
      0;  ///< Test samples with such a duplicate, whether excluded or not.
  std::uint32_t unenrolled_count =
      0;  ///< Probes whose class is not enrolled, in `test` or `unenrolled`.

  std::uint32_t permutation =
      0;  ///< 1-based, into SplitSet::permuted_labels; 0 for the true labels.

  /// Returns `test` followed by `unenrolled`.
  IndexList list_probes() const;

  /// Returns the training samples. `sample_count` is the size of the dataset.
  IndexList list_training_samples(std::size_t sample_count) const;
  std::size_t count_training_samples(std::size_t sample_count) const {
    return train.empty() ? sample_count - test.size() - unscored_duplicates.size() : train.size();
  }
};

inline constexpr const char* kAllDuplicatesMessage =
    "every test sample has an exact copy in training; 'copies: keep' scores them anyway";

/// All splits of one dataset under one protocol.
struct SplitSet {
  std::uint32_t dataset = 0;  ///< An index into Manifest::datasets.
  Label protocol{};
  std::string train_per_class{};
  std::string group_by{};  ///< The attribute whose groups are never divided by a split, if any.
  IndexList groups{};      ///< The group of each sample. Empty without `group_by`.
  /// Whether most samples occur in several splits, which justifies the dataset's Gram matrix.
  bool reuses_samples = true;
  std::uint32_t repeat_count = 1;
  std::string note{};           ///< If there are no splits, why the cells are skipped.
  std::vector<Split> splits{};  ///< Sorted by repeat, then by fold.
  bool excludes_duplicates = false;
  /// Whether the protocol's settings request unenrolled probes, which then cause no warning.
  bool expects_unenrolled_probes = false;
  std::vector<Split>
      unscored_splits{};  ///< Splits whose test samples were all excluded as duplicates.
  /// The index of the `learn_on` dataset in Manifest::datasets; 0 if there is none.
  std::uint32_t training_dataset = 0;

  /// Every fold of every repeat, tested or not, by repeat and then by fold. Empty unless the
  /// protocol is `pairs`, which the following members require too.
  std::vector<PairList> pair_folds{};
  std::string pair_file{};  ///< The name of the file with the pairs; empty if they were drawn.

  /// For `permutations`: each permutation's class of each sample, and the splits of all of them.
  std::vector<IndexList> permuted_labels{};
  std::vector<Split> permuted_splits{};

  /// ResultId::split indexes `splits`, followed by `permuted_splits`.
  std::size_t count_all_splits() const { return splits.size() + permuted_splits.size(); }
  const Split& get_split(std::size_t index) const {
    return index < splits.size() ? splits[index] : permuted_splits.at(index - splits.size());
  }

  bool has_pairs() const { return !pair_folds.empty(); }
  std::uint32_t count_pair_folds() const { return pair_folds.size() / repeat_count; }
  const PairList& get_pairs(std::uint32_t repeat, std::uint32_t fold) const {
    return pair_folds.at(repeat * count_pair_folds() + fold);
  }
  /// Returns the distinct samples of all pairs, ascending.
  IndexList list_paired_samples() const;
  /// Whether `split.train` is disjoint from the fold that selects a fitted method's threshold.
  bool has_fitting_samples(const Split& split) const;
  /// Returns the folds that `split`, an element of `splits`, scores only to select thresholds. If
  /// `is_fitted`, that is the next fold, cyclically; otherwise all that precede the next tested
  /// one.
  IndexList list_validation_folds(const Split& split, bool is_fitted) const;

  /// Whether the repeats have different splits, rather than the same splits with new noise.
  bool is_resampled() const;
};

}  // namespace facelab
