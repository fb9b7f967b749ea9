#pragma once

#include <deque>

#include "measures/repeat.h"

namespace facelab {

/// One test sample, or one pair, of a repeat.
struct ProbeIndex {
  std::uint32_t fold = 0;      ///< An index into Repeat::folds.
  std::uint32_t position = 0;  ///< An index into that fold's Split::test.
};

/// Restricts a repeat to some of its probes, so that any measure can be evaluated on them.
///
/// The models and the thresholds stay those of the whole repeat. So do the unenrolled probes and,
/// under identification of more than two classes, the impostor trials, which are not stored by
/// probe.
class RepeatSubsetter {
 public:
  /// `repeat` must be ok, and outlive this object.
  explicit RepeatSubsetter(const Repeat& repeat);

  /// `probes` are ordered by fold. The result omits the folds that have none, and is valid until
  /// the next call.
  const Repeat& select_probes(std::span<const ProbeIndex> probes);

  /// Selects a bootstrap replicate: the probes whose cluster is kept. `clusters` has, by fold, the
  /// cluster of each test sample, and optionally then of each unenrolled probe. Unlike
  /// select_probes(), it scales the false accepts by those of the kept probes and classes. `labels`
  /// has the class of each sample.
  Repeat& select_clusters(std::span<const IndexList> clusters, const std::vector<bool>& is_kept,
                          const IndexList& labels);

 private:
  void add_fold(std::uint32_t fold, const IndexList& positions);

  /// Turns each prediction of a class that has lost all its probes into an error in favor of a kept
  /// class. Otherwise a replicate would have half of the false positives of each class, and a macro
  /// average would gain a term of 0 for each dropped class.
  void redirect_errors(const IndexList& labels);

  const Repeat& repeat_;
  /// By fold and position: the probe's element of VerificationCounts::false_accepts, if it has one.
  std::vector<std::vector<std::optional<std::uint64_t>>> false_accepts_;
  Repeat subset_;
  std::deque<Split> splits_;
  std::deque<PairList> pair_lists_;
};

}  // namespace facelab
