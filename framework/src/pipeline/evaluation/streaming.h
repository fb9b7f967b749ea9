// Evaluation of more scores than memory should hold.

#pragma once

#include "pipeline/evaluation/score_accumulator.h"

namespace facelab {

/// Adds the scores of all `probes`, which have been through the fixed steps, to a new
/// `accumulator`, and holds only those of `block_size` probes at a time. `true_classes` is as in
/// ScoreAccumulator::add(). Adds the time of scoring each probe once to `cost`, and calls
/// `observe_block` once for each block.
///
/// The ROC counts need all genuine scores in advance. Where a class's score depends on that class
/// alone, as for the nearest neighbor, they come at little cost from classifiers that are fitted to
/// a few classes each. Any other pipeline scores the probes twice. The counts are the same.
void stream_scores(const FittedPipeline& fitted, const Batch& probes,
                   const arma::uvec& true_classes, Index block_size, ScoreAccumulator& accumulator,
                   Cost& cost, const std::function<void(const Scores&)>& observe_block);

}  // namespace facelab
