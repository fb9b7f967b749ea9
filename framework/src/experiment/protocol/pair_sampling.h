#pragma once

#include "experiment/protocol/protocol.h"

namespace facelab {

inline constexpr Index kDefaultPairFoldCount = 10;
inline constexpr Index kDefaultPairsPerFold = 600;
inline constexpr Index kMaxPairCount = 10'000'000;  ///< In all folds and repeats.

/// Divides the classes among `fold_count` folds, and samples each fold's pairs without replacement:
/// as many genuine as impostor pairs, and `pairs_per_fold` in all if there are enough. The classes
/// contribute genuine pairs in turn, so that a large one does not dominate; impostor pairs are
/// uniform. By default there are up to kDefaultPairFoldCount folds, with at least two classes each.
/// Declines if the classes are too few.
std::vector<PairList> sample_pairs(const SplitRequest& request, std::optional<Index> fold_count,
                                   Index pairs_per_fold, Random random);

}  // namespace facelab
