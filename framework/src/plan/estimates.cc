#include "plan/estimates.h"

#include "pipeline/corruption.h"
#include "pipeline/plugin_traits.h"

namespace facelab {
namespace {

/// The dimensions of one job's matrices.
struct WorkShape {
  WorkShape(const Plan& plan, const TrainingJob& job) {
    const Dataset& dataset = plan.get_dataset(job);
    const Split& split = plan.get_split(job);
    const Index training_size = split.count_training_samples(dataset.size());
    const Index feature_count = dataset.samples->format().features();
    train_count = static_cast<double>((training_size + split.gallery.size()) *
                                      (1 + plan.get_pipeline(job).count_copies()));
    probe_count = static_cast<double>(split.test.size() + split.unenrolled.size());
    dimension_count = static_cast<double>(feature_count);
    rank = std::min(train_count, dimension_count);
    block_size = std::min(
        probe_count, static_cast<double>(get_probe_block_size(
                         std::max<Index>(training_size, split.gallery.size()), feature_count)));
    score_count = probe_count * static_cast<double>(dataset.classes.size());
  }

  double train_count, probe_count, dimension_count, rank, block_size, score_count;
};

}  // namespace

bool uses_dataset_gram(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline,
                       const Format& format) {
  constexpr Index kMaxSampleCount = 6000;
  const Dataset& dataset = plan.get_dataset(job);
  return plan.get_split_set(job).reuses_samples && plan.get_training_dataset(job) == nullptr &&
         dataset.size() <= kMaxSampleCount &&
         has_gram_span(plan.get_split(job).count_training_samples(dataset.size()), format) &&
         may_use_gram(pipeline.preprocess) && pipeline.count_copies() == 0 &&
         !Corruption(plan.get_noise(job), Side::kTrain).changes_values();
}

std::size_t count_models_per_batch(const Plan& plan, const TrainingJob& job) {
  // Where the probes come in several blocks, each model's scores are kept until the last block.
  constexpr double kMaxModelCount = 64;
  constexpr double kMaxScoreCount = 1 << 22;
  const WorkShape shape(plan, job);
  return static_cast<std::size_t>(
      shape.block_size == shape.probe_count
          ? kMaxModelCount
          : std::clamp(kMaxScoreCount / shape.score_count, 1.0, kMaxModelCount));
}

WorkEstimate estimate_work(const Plan& plan, const TrainingJob& job) {
  const WorkShape shape(plan, job);
  const IndexList& pipelines = plan.schedule().get_pipeline_indices(job);
  const auto noise_count = static_cast<double>(plan.schedule().get_noise_indices(job).size());
  const auto pipeline_count = static_cast<double>(pipelines.size());
  double fit = 4 * shape.train_count * shape.rank * shape.rank;  // The decomposition.
  // A Gram matrix of bytes, which costs a tenth as much as one of doubles, and each pipeline's
  // scores, at about a quarter of the rank.
  double probe_work =
      shape.train_count * (shape.dimension_count / 10 + pipeline_count * shape.rank / 4);
  if (plan.get_split_set(job).has_pairs()) {
    // A probe is compared with one sample, so corrupting and projecting it take most of the time.
    constexpr double kWorkPerValue = 200;
    probe_work = kWorkPerValue * shape.dimension_count * pipeline_count;
    if (std::ranges::none_of(pipelines, [&](std::uint32_t i) {
          return is_fitted_for_pairs(plan.experiment().pipelines[i]);
        }))
      fit = 0;
  }
  const double test = shape.probe_count * probe_work;
  return {fit, test, fit + noise_count * test};
}

}  // namespace facelab
