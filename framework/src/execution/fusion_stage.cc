#include "execution/fusion_stage.h"

#include "execution/artifacts.h"
#include "facelab/text.h"
#include "pipeline/evaluation/score_accumulator.h"

namespace facelab {
namespace {

/// Returns the record of the fusion `pipeline` before any probe, from those of its members.
Record merge_member_records(const Pipeline& pipeline, std::span<const Record> records) {
  Record merged;
  std::vector<std::string> notes;
  std::vector<std::string> chosen;
  for (std::size_t m = 0; m < records.size(); ++m) {
    const std::string name = pipeline.get_member_name(m);
    if (records[m].status > merged.status) notes.clear();
    merged.status = std::max(merged.status, records[m].status);
    if (records[m].status == merged.status && !records[m].reason.empty())
      notes.push_back(fmt::format("member {}: {}", name, records[m].reason));
    for (const std::string& word : split(records[m].fit.chosen_settings, ' '))
      chosen.push_back(word.contains('=') ? fmt::format("{}.{}", name, word) : word);
    for (const auto field : {&Timings::train_seconds, &Timings::test_seconds,
                             &Timings::shared_seconds, &Timings::shared_test_seconds})
      merged.timings.*field += records[m].timings.*field;
  }
  merged.reason = join(notes, "; ");
  merged.fit.chosen_settings = join(chosen, " ");
  return merged;
}

}  // namespace

void FusionStage::MemberOutput::append_scores(const Scores& block) {
  scores.unconverged =
      arma::join_cols(scores.unconverged, block.unconverged + scores.identification.n_cols);
  scores.identification = arma::join_rows(scores.identification, block.identification);
  scores.verification = arma::join_rows(scores.verification, block.verification);
}

FusionStage::FusionStage(const Plan& plan, const TrainingJob& job, const ResultMask& pending)
    : plan_(plan), job_(job) {
  for (const ResultId& id : plan.schedule().list_results(job)) {
    if (!plan.experiment().pipelines[id.pipeline].is_fusion() ||
        !pending[plan.schedule().get_result_index(id)])
      continue;
    pending_.push_back(id);
    if (plan.get_split_set(job).has_pairs()) continue;
    for (const Pipeline& member : plan.experiment().pipelines[id.pipeline].members)
      members_.try_emplace(member.compute_key(), &member)
          .first->second.fusions.emplace(id.noise, id.pipeline);
  }
}

Record FusionStage::fuse_members(const ResultId& id, const JobData& data) const {
  const Pipeline& pipeline = plan_.experiment().pipelines[id.pipeline];
  if (data.find_pairs() != nullptr)
    throw Declined(find_reason_to_skip_pairs(pipeline).value_or(""));
  std::vector<Record> records;
  std::vector<MemberCalibration> calibrations;
  std::vector<Scores> scores;
  arma::uvec classes;
  for (const Pipeline& member : pipeline.members) {
    const MemberOutput& output = members_.at(member.compute_key()).outputs.at(id.noise);
    records.push_back(output.record);
    calibrations.push_back(output.calibration);
    scores.push_back(output.scores);
    classes = output.classes;
  }
  Record record = merge_member_records(pipeline, records);
  if (record.status != Status::kOk) return record;
  FusedScores fused = fuse_scores(pipeline.get_fusion_rule(), calibrations, scores);
  record.arrays.set(record_arrays::kDecidingMembers, fused.deciding_members);
  ScoreAccumulator accumulator(data.count_stored_score_rows());
  accumulator.add(classes, std::move(fused.scores), data.get_classes(data.test()));
  accumulator.finish(record, true);
  return record;
}

void FusionStage::finish(WorkerListener& listener) const {
  if (pending_.empty()) return;
  const Pipeline& first = plan_.experiment().pipelines[pending_[0].pipeline];
  const JobData data(plan_, job_, first, CleanSamples(plan_, job_, first));
  for (const ResultId& id : pending_) {
    listener.begin({job_, id.noise, id.pipeline});
    Record record;
    try {
      record = fuse_members(id, data);
    } catch (...) {
      record = make_exception_record();
    }
    const std::optional<Artifacts> artifacts =
        complete_result(plan_.manifest(), id, data, nullptr, record);
    listener.finish(id, record, artifacts);
  }
}

}  // namespace facelab
