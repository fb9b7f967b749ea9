#pragma once

#include "common/support/progress.h"
#include "plan/plan.h"

namespace facelab {

/// Shows the progress of the `pending` results. Its rate counts the inferences of costly steps, and
/// the probes of the pipelines that have none.
class RunProgress {
 public:
  RunProgress(const Plan& plan, const ResultMask& pending);

  void add_result(const ResultId& id);
  void add_inferences(std::size_t count) { inference_count_ += static_cast<double>(count); }
  void show();

 private:
  const Plan& plan_;
  std::vector<double> work_by_result_;  // Without the inferences.
  std::vector<std::size_t> inferences_by_result_;
  std::vector<bool> is_costly_by_pipeline_;
  double total_work_ = 0;
  double total_inference_count_ = 0;
  double finished_work_ = 0;
  double finished_inference_count_ = 0;  // As estimated for the finished results, cached or not.
  double inference_count_ = 0;           // As measured.
  double probe_count_ = 0;
  ProgressBar bar_;
};

}  // namespace facelab
