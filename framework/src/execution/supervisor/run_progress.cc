#include "execution/supervisor/run_progress.h"

#include "plan/estimates.h"
#include "plan/inferences.h"

namespace facelab {

RunProgress::RunProgress(const Plan& plan, const ResultMask& pending)
    : plan_(plan),
      work_by_result_(pending.size()),
      inferences_by_result_(count_inferences(plan, pending)),
      bar_("Running", std::ranges::all_of(plan.manifest().datasets, &DatasetInfo::is_image)
                          ? "images"
                          : "samples") {
  std::ranges::transform(plan.experiment().pipelines, std::back_inserter(is_costly_by_pipeline_),
                         [](const Pipeline& pipeline) { return has_costly_step(pipeline); });
  for (const TrainingJob& job : plan.schedule().jobs()) {
    const std::vector<ResultId> ids = plan.schedule().list_results(job);
    const double work = estimate_work(plan, job).total / static_cast<double>(ids.size());
    for (const ResultId& id : ids) {
      const std::size_t index = plan.schedule().get_result_index(id);
      work_by_result_[index] = work;
      total_work_ += pending[index] ? work : 0;
      total_inference_count_ += static_cast<double>(inferences_by_result_[index]);
    }
  }
}

void RunProgress::add_result(const ResultId& id) {
  const std::size_t index = plan_.schedule().get_result_index(id);
  finished_work_ += work_by_result_[index];
  finished_inference_count_ += static_cast<double>(inferences_by_result_[index]);
  if (is_costly_by_pipeline_[id.pipeline]) return;
  const Split& split = plan_.manifest().split_sets[id.split_set].get_split(id.split);
  probe_count_ += static_cast<double>(split.test.size() + split.unenrolled.size());
}

void RunProgress::show() {
  constexpr double kWorkPerInference = 5e8;  // The multiplications of a small face network.
  const double inferences =
      std::clamp(inference_count_, finished_inference_count_, total_inference_count_);
  bar_.show((finished_work_ + kWorkPerInference * inferences) /
                (total_work_ + kWorkPerInference * total_inference_count_),
            inference_count_ + probe_count_);
}

}  // namespace facelab
