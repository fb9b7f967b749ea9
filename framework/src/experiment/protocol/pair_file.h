#pragma once

#include "experiment/protocol/protocol.h"

namespace facelab {

inline constexpr Index kMaxPairFoldCount = 100;

/// Reads the pairs of `file`, in LFW's format or as a table, and returns one list for each fold. A
/// file without folds is divided into `fold_count`, or 10, each with an equal part of both labels.
/// Throws InputError, naming the line, for a bad line, a missing image, or an identity in two folds
/// if `request.has_fitted_pipeline`. Sets `note` if labels contradict the dataset's classes.
std::vector<PairList> read_pair_file(const std::filesystem::path& file, const SplitRequest& request,
                                     std::optional<Index> fold_count, std::string& note);

}  // namespace facelab
