#pragma once

#include <map>

#include "execution/job_data.h"
#include "execution/worker.h"
#include "pipeline/fusion.h"

namespace facelab {

/// Collects the scores of the members of one job's fusions, and then fuses them. A member is fitted
/// and scored once, however many fusions have it, and whether or not it is also a cell.
class FusionStage {
 public:
  /// One member under one noise.
  struct MemberOutput {
    Record record{};  ///< Without the results of probes.
    MemberCalibration calibration{};
    arma::uvec classes{};
    Scores scores{};  ///< Of all probes so far.

    void append_scores(const Scores& block);
  };

  struct Member {
    const Pipeline* pipeline;
    /// By noise: a pending fusion that needs the member, as an index into Experiment::pipelines.
    std::map<std::uint32_t, std::uint32_t> fusions{};
    std::map<std::uint32_t, MemberOutput> outputs{};
  };

  FusionStage(const Plan& plan, const TrainingJob& job, const ResultMask& pending);

  /// By Pipeline::compute_key(). Empty under the protocol `pairs`.
  std::map<Key, Member>& members() { return members_; }

  /// Sends the pending results to `listener`. Each member must have its outputs.
  void finish(WorkerListener& listener) const;

 private:
  Record fuse_members(const ResultId& id, const JobData& data) const;

  const Plan& plan_;
  const TrainingJob& job_;
  std::vector<ResultId> pending_;
  std::map<Key, Member> members_;
};

}  // namespace facelab
