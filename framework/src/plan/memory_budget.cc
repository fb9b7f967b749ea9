#include "plan/memory_budget.h"

#include <ranges>

#include "common/support/console.h"
#include "pipeline/corruption.h"
#include "plan/estimates.h"
#include "plan/limits.h"

namespace facelab {
namespace {

constexpr double kProgramBytes = 22e6;
constexpr double kThreadBytes = 5e6;  // BLAS's buffers, and a stack.
constexpr double kHeapSlack = 1.15;   // Fragmentation.

bool corrupts_training(const Plan& plan, const TrainingJob& job) {
  return Corruption(plan.get_noise(job), Side::kTrain).changes_values();
}

/// The program, the data and the splits.
double estimate_base_bytes(const Plan& plan, std::size_t thread_count) {
  double bytes = kProgramBytes + kThreadBytes * static_cast<double>(thread_count);
  for (const Dataset& dataset : plan.datasets()) bytes += estimate_resident_bytes(dataset);
  for (const SplitSet& split_set : plan.manifest().split_sets) {
    for (std::size_t i = 0; i < split_set.count_all_splits(); ++i)
      bytes += estimate_resident_bytes(split_set.get_split(i));
    for (const PairList& pairs : split_set.pair_folds) bytes += estimate_resident_bytes(pairs);
  }
  return bytes;
}

/// An upper bound on JobShape::paired_count for all splits.
double count_paired_samples(const SplitSet& split_set, double sample_count) {
  double count = 0;
  for (const PairList& pairs : std::span(split_set.pair_folds).first(split_set.count_pair_folds()))
    count = std::max(count, 4 * std::min(static_cast<double>(pairs.size()), sample_count));
  return count;
}

/// A job's shape, and the bytes that it shares with the jobs of the same dataset and fixed steps.
struct JobEstimate {
  JobEstimate(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline,
              double thread_count) {
    const Dataset& dataset = plan.get_dataset(job);
    const Dataset* other = plan.get_training_dataset(job);
    const Split& split = plan.get_split(job);
    const auto size = static_cast<double>(dataset.size());
    const auto version_count = static_cast<double>(1 + pipeline.count_copies());
    shape = {
        .format = dataset.samples->format(),
        .train_count =
            version_count * static_cast<double>(split.count_training_samples(dataset.size())),
        .gallery_count = version_count * static_cast<double>(split.gallery.size()),
        .probe_count = static_cast<double>(split.test.size() + split.unenrolled.size()),
        .class_count = static_cast<double>(
            std::max(dataset.classes.size(), other != nullptr ? other->classes.size() : 0)),
        .largest_class_fraction = static_cast<double>(dataset.compute_class_sizes().max()) / size,
        .corrupts_training = corrupts_training(plan, job),
        .paired_count = count_paired_samples(plan.get_split_set(job), size),
        .stores_scores = plan.manifest().stores_scores()};
    const PreprocessedSize clean = estimate_fixed_steps(
        pipeline, shape.format, size + static_cast<double>(other != nullptr ? other->size() : 0),
        thread_count);
    shared =
        clean.bytes + clean.model_bytes +
        (uses_dataset_gram(plan, job, pipeline, clean.format) ? JobSize::matrix(size, size) : 0);
  }

  JobShape shape;
  double shared;
};

/// Estimates the pipelines of one job. Throws Declined for one that exceeds a plugin's limits.
class JobEstimator {
 public:
  JobEstimator(const Plan& plan, const TrainingJob& job, double data_thread_count)
      : plan_(plan), job_(job), data_thread_count_(data_thread_count) {}

  Footprint estimate_pipeline(const Pipeline& pipeline, double thread_count) {
    Footprint footprint;
    for (const Pipeline& leaf : pipeline.list_leaves()) {
      JobShape shape = get_estimate(leaf).shape;
      shape.is_fusion_member = pipeline.is_fusion();
      footprint.merge(estimate_footprint(leaf, shape, thread_count));
      if (!pipeline.is_fusion()) continue;
      // A member's scores are kept for every noise, and copied twice while they are fused.
      const auto copy_count =
          static_cast<double>(plan_.schedule().get_noise_indices(job_).size() + 2);
      member_bytes[leaf.compute_key()] = footprint.data[leaf.compute_key()] =
          copy_count * JobSize::matrix(2 * shape.class_count, shape.probe_count);
    }
    return footprint;
  }

  /// Returns JobEstimate::shared for each preparation among the leaves of `pipeline`.
  std::map<Key, double> estimate_shared_bytes(const Pipeline& pipeline) {
    std::map<Key, double> bytes;
    for (const Pipeline& leaf : pipeline.list_leaves())
      bytes[leaf.compute_preparation_key()] = get_estimate(leaf).shared;
    return bytes;
  }

  std::map<Key, double> member_bytes;  ///< The scores of all members so far, which the job keeps.

 private:
  const JobEstimate& get_estimate(const Pipeline& leaf) {
    return estimates_
        .try_emplace(leaf.compute_preparation_key(), plan_, job_, leaf, data_thread_count_)
        .first->second;
  }

  const Plan& plan_;
  const TrainingJob& job_;
  double data_thread_count_;
  std::map<Key, JobEstimate> estimates_;
};

double sum_bytes(const std::map<Key, double>& bytes) {
  return std::ranges::fold_left(bytes | std::views::values, 0.0, std::plus());
}

}  // namespace

MemoryBudget::MemoryBudget(const Plan& plan, double limit, std::size_t thread_count)
    : limit_(limit),
      thread_count_(thread_count),
      job_concurrency_(std::clamp<std::size_t>(plan.schedule().jobs().size(), 1, thread_count)) {
  for (const TrainingJob& job : plan.schedule().jobs())
    groups_.try_emplace(get_shape_key(plan, job), JobGroup{job});
  find_refusals(plan);
  for (update_estimate(plan); peak_ > limit && shares_work_; update_estimate(plan)) {
    shares_work_ = job_concurrency_ > 1;
    job_concurrency_ = std::max<std::size_t>(job_concurrency_ * 3 / 4, 1);
  }
}

MemoryBudget::ShapeKey MemoryBudget::get_shape_key(const Plan& plan, const TrainingJob& job) {
  const Split& split = plan.get_split(job);
  return {job.split_set,
          job.pipeline_group,
          split.count_training_samples(plan.get_dataset(job).size()),
          split.gallery.size(),
          split.test.size() + split.unenrolled.size(),
          corrupts_training(plan, job)};
}

void MemoryBudget::find_refusals(const Plan& plan) {
  const double resident = estimate_base_bytes(plan, thread_count_);
  const auto thread_count = static_cast<double>(thread_count_);
  std::optional<std::string> first_error;
  bool any_fits = groups_.empty();
  for (auto& [shape_key, group] : groups_) {
    JobEstimator estimator(plan, group.example, thread_count);
    for (const std::uint32_t index : plan.schedule().get_pipeline_indices(group.example)) {
      const Pipeline& pipeline = plan.experiment().pipelines[index];
      try {
        const double needed =
            resident +
            kHeapSlack * (sum_bytes(estimator.estimate_shared_bytes(pipeline)) +
                          estimator.estimate_pipeline(pipeline, thread_count).compute_total());
        if (needed > limit_) {
          decline(
              "this needs about {}, past the memory limit of {}. Use 'resize', or fewer training "
              "samples, or raise the limit with --memory",
              format_bytes(needed), format_bytes(limit_));
        }
        any_fits = true;
      } catch (const Declined& reason) {
        group.refusals[index] = reason.what();
        first_error = first_error.value_or(fmt::format("{}: {}: {}.", pipeline.method->location,
                                                       pipeline.method->name, reason.what()));
      }
    }
  }
  if (!any_fits) throw InputError(first_error.value_or(""));
}

void MemoryBudget::update_estimate(const Plan& plan) {
  job_bytes_ = 0;
  const double thread_count =
      std::ceil(static_cast<double>(thread_count_) / static_cast<double>(job_concurrency_));
  double max_bytes = 0;
  for (const auto& [shape_key, group] : groups_) {
    const IndexList& pipelines = plan.schedule().get_pipeline_indices(group.example);
    if (group.refusals.size() == pipelines.size()) continue;
    JobEstimator estimator(plan, group.example, static_cast<double>(thread_count_));
    std::map<Key, double> shared;
    const std::size_t batch_size = count_models_per_batch(plan, group.example);
    Footprint combined;
    double bytes = 0;
    for (std::size_t i = 0; i < pipelines.size(); ++i) {
      if (i % batch_size == 0) combined.models.clear();
      if (group.refusals.contains(pipelines[i])) continue;
      const Pipeline& pipeline = plan.experiment().pipelines[pipelines[i]];
      shared.merge(estimator.estimate_shared_bytes(pipeline));
      const Footprint footprint = estimator.estimate_pipeline(pipeline, thread_count);
      combined.merge(footprint);
      bytes = std::max(bytes, (shares_work_ ? combined : footprint).compute_total());
    }
    if (!shares_work_) bytes += sum_bytes(estimator.member_bytes);
    max_bytes =
        std::max(max_bytes, sum_bytes(shared) + static_cast<double>(job_concurrency_) * bytes);
    job_bytes_ = std::max(job_bytes_, bytes);
  }
  peak_ = estimate_base_bytes(plan, thread_count_) + kHeapSlack * max_bytes;
}

const std::map<std::uint32_t, std::string>& MemoryBudget::get_skip_reasons(
    const Plan& plan, const TrainingJob& job) const {
  return groups_.at(get_shape_key(plan, job)).refusals;
}

std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> MemoryBudget::list_skip_reasons()
    const {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> result;
  for (const auto& [shape_key, group] : groups_) {
    for (const auto& [pipeline, reason] : group.refusals)
      result.try_emplace({group.example.split_set, pipeline}, reason);
  }
  return result;
}

}  // namespace facelab
