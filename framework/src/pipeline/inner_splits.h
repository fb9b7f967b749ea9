// Splits inside a training set that resemble the outer split, for `tune` and for thresholds.

#pragma once

#include <vector>

#include "facelab/random.h"

namespace facelab {

/// Where a training or gallery sample comes from. Samples that agree in any field are dependent.
struct Origin {
  Index sample;    ///< Its index in the dataset.
  Index original;  ///< Equal for exact duplicates, if the protocol excludes those from scores.
  Index group;     ///< By `group_by`; without that, `sample`.
};

struct Origins {
  std::vector<Origin> train;
  std::vector<Origin> gallery;  ///< Empty if the training samples are enrolled.
  bool has_groups = false;
  /// The number of augmented copies of each list that follow it in the training data.
  Index copy_count = 0;
  Index class_count = 0;  ///< Of the dataset, as is `positive_class`.
  Index positive_class = 0;
};

/// `train` holds positions among the training samples; `gallery` and `test`, among the pool.
struct InnerSplit {
  arma::uvec train;
  arma::uvec gallery;  ///< Empty if `train` is enrolled.
  arma::uvec test;
  Index stream = 0;  ///< Identifies the split's random stream.
};

struct InnerSplits {
  bool pool_is_gallery = false;  ///< Otherwise the pool is the training set.
  std::vector<InnerSplit> splits;
};

/// Returns up to five splits, or none if all the samples are in one group:
///
/// - with no gallery, stratified folds of the training set;
/// - with a gallery, folds of the gallery, while the method is still fitted to the training set;
/// - with a gallery too small for that, as with one image per person, folds of the training
///   classes. Each enrolls one sample of each of its classes, and is fitted to the other classes.
InnerSplits make_inner_splits(const Origins& origins, const arma::uvec& train_classes,
                              const arma::uvec& gallery_classes, const Random& random);

/// Divides the enrolled classes into at most 40 blocks. Split i tests all enrolled samples of block
/// i, and is fitted without `excluded_block_count` blocks from there on, cyclically. Every split
/// excludes the same number of classes.
InnerSplits make_impostor_splits(const Origins& origins, const arma::uvec& train_classes,
                                 const arma::uvec& gallery_classes, Index excluded_block_count);

}  // namespace facelab
