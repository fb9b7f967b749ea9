#pragma once

#include "plan/footprint.h"
#include "plan/schedule.h"

namespace facelab {

class Plan;

/// How a grid stays under a memory limit: first by running fewer jobs at a time, then by fitting
/// one pipeline at a time with nothing shared, and last by skipping the cells that still do not
/// fit.
class MemoryBudget {
 public:
  /// `limit` is in bytes. Refuses a grid of which no cell fits.
  MemoryBudget(const Plan& plan, double limit, std::size_t thread_count);

  std::size_t job_concurrency() const { return job_concurrency_; }
  bool shares_work() const { return shares_work_; }
  /// The estimate for the whole run, in bytes.
  double peak_bytes() const { return peak_; }
  double limit() const { return limit_; }

  /// The estimate for the largest job, without the data that jobs share, in bytes.
  double job_bytes() const { return job_bytes_; }

  /// Why some of the job's pipelines are skipped, by their indices.
  const std::map<std::uint32_t, std::string>& get_skip_reasons(const Plan& plan,
                                                               const TrainingJob& job) const;
  /// The first of those for each pair of a split set and a pipeline.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> list_skip_reasons() const;

 private:
  /// Equal for jobs of the same shape.
  using ShapeKey =
      std::tuple<std::uint32_t, std::uint32_t, std::size_t, std::size_t, std::size_t, bool>;
  struct JobGroup {
    TrainingJob example;
    std::map<std::uint32_t, std::string> refusals{};
  };

  static ShapeKey get_shape_key(const Plan& plan, const TrainingJob& job);
  void find_refusals(const Plan& plan);
  void update_estimate(const Plan& plan);

  double limit_;
  std::size_t thread_count_;
  std::map<ShapeKey, JobGroup> groups_;
  std::size_t job_concurrency_;
  bool shares_work_ = true;
  double peak_ = 0;
  double job_bytes_ = 0;
};

}  // namespace facelab
