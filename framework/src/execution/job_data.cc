#include "execution/job_data.h"

#include "common/matrix_conversions.h"
#include "pipeline/fixed_steps.h"

namespace facelab {

CleanSamples::CleanSamples(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline)
    : indices(to_uvec(plan.get_split_set(job).list_paired_samples())),
      samples(apply_fixed_steps(indices.empty()
                                    ? Batch(plan.get_dataset(job).samples)
                                    : Batch(plan.get_dataset(job).samples).subset(indices),
                                get_fixed_steps(pipeline.preprocess))),
      population(
          std::make_shared<CombinedLabels>(plan.get_dataset(job), plan.get_training_dataset(job))) {
  const Dataset* source = plan.get_training_dataset(job);
  if (source == nullptr) return;
  training_dataset = std::make_shared<TrainingData>(LabeledSamples{
      apply_fixed_steps(Batch(source->samples), get_fixed_steps(pipeline.preprocess)),
      population->labels.tail(source->size()), population->class_names});
}

JobData::JobData(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline,
                 CleanSamples clean)
    : plan_(plan),
      job_(job),
      pipeline_(pipeline),
      dataset_(plan.get_dataset(job)),
      clean_(std::move(clean)),
      train_(to_uvec(plan.get_split(job).list_training_samples(dataset_.size()))),
      gallery_(to_uvec(plan.get_split(job).gallery)),
      test_(to_uvec(plan.get_split(job).test)),
      probes_(to_uvec(plan.get_split(job).list_probes())),
      training_noise_(plan.schedule().get_noise_indices(job)[0]),
      repeat_stream_(Random(plan.experiment().seed).branch(plan.get_split(job).repeat)) {}

Batch JobData::get_raw(const arma::uvec& indices) const {
  return are_from_training_dataset(indices)
             ? Batch(plan_.get_training_dataset(job_)->samples).subset(indices - dataset_.size())
             : Batch(dataset_.samples).subset(indices);
}

Batch JobData::get_clean(const arma::uvec& indices) const {
  if (are_from_training_dataset(indices))
    return clean_.training_dataset->samples().batch.subset(indices - dataset_.size());
  return clean_.samples.subset(clean_.indices.empty() ? indices
                                                      : find_positions(indices, clean_.indices));
}

Batch JobData::preprocess(const Batch& batch) const {
  return apply_fixed_steps(batch, get_fixed_steps(pipeline_.preprocess));
}

bool JobData::has_single_process_step() const {
  return std::ranges::any_of(get_fixed_steps(pipeline_.preprocess), [](const PluginSpecPtr& step) {
    return step->plugin->batch_traits && step->plugin->batch_traits->is_single_process;
  });
}

const PairList* JobData::find_pairs() const {
  const SplitSet& split_set = plan_.get_split_set(job_);
  const Split& split = plan_.get_split(job_);
  return split_set.has_pairs() ? &split_set.get_pairs(split.repeat, split.fold) : nullptr;
}

arma::uvec JobData::get_classes(const arma::uvec& indices) const {
  arma::uvec classes = clean_.population->labels(indices);
  const std::uint32_t permutation = plan_.get_split(job_).permutation;
  for (Index i = 0; permutation > 0 && i < indices.n_elem && indices[i] < dataset_.size(); ++i)
    classes[i] = plan_.get_split_set(job_).permuted_labels[permutation - 1][indices[i]];
  return classes;
}

Index JobData::count_stored_score_rows() const {
  return plan_.manifest().get_artifact_request({job_.split_set, job_.split}).scores
             ? dataset_.classes.size()
             : 0;
}

bool JobData::changes_values(std::uint32_t noise, Side side) const {
  return Corruption(plan_.experiment().noises[noise], side).changes_values();
}

Batch JobData::corrupt(const Corruption& corruption, const Batch& batch, const arma::uvec& indices,
                       const Random& stream) const {
  if (!corruption.changes_values()) return batch;
  return corruption.apply(batch, indices, stream, standard_deviations_.get([&] {
    return batch.format().is_image ? arma::vec()
                                   : arma::vec(arma::stddev(get_raw(train_).matrix(), 1, 1));
  }));
}

Batch JobData::get_corrupted(const arma::uvec& indices, std::uint32_t noise, Side side) const {
  return corrupt(Corruption(plan_.experiment().noises[noise], side), get_raw(indices), indices,
                 repeat_stream_);
}

Batch JobData::get_pair_samples(const arma::uvec& indices, std::uint32_t noise, Side side) const {
  return corrupt(Corruption(plan_.experiment().noises[noise], side), get_raw(indices), indices,
                 side == Side::kTrain ? repeat_stream_.branch("reference") : repeat_stream_);
}

Batch JobData::get_preprocessed(const arma::uvec& indices, std::uint32_t noise, Side side) const {
  return changes_values(noise, side) ? preprocess(get_corrupted(indices, noise, side))
                                     : get_clean(indices);
}

arma::uvec JobData::get_training_classes(const arma::uvec& indices) const {
  const Corruption corruption(plan_.experiment().noises[training_noise_], Side::kTrain);
  arma::uvec classes = get_classes(indices);
  if (corruption.key() == Key()) return classes;
  // A corrupted label is one of the classes of this set, so a gallery never gains a class.
  const arma::uvec present = arma::unique(classes);
  for (Index i = 0; present.n_elem > 1 && i < indices.n_elem; ++i) {
    const Index label = std::ranges::lower_bound(present, classes[i]) - present.begin();
    classes[i] = present[corruption.relabel(label, present.n_elem, repeat_stream_, indices[i])];
  }
  return classes;
}

LabeledSamples JobData::augment_samples(
    const arma::uvec& indices, const Batch& originals,
    const std::function<Batch(const Batch&)>& prepare_copies) const {
  const std::vector<Augmentation>& augment = pipeline_.augment;
  std::vector<Batch> parts = {originals};
  for (std::size_t i = 0; i < augment.size(); ++i) {
    const Batch source = get_corrupted(indices, training_noise_, Side::kTrain);
    for (Index copy = 0; copy < augment[i].copy_count; ++copy) {
      const Random stream = repeat_stream_.branch("augment").branch(i).branch(copy);
      parts.push_back(prepare_copies(
          corrupt(Corruption(augment[i].noise, Side::kTrain), source, indices, stream)));
    }
  }
  return {parts.size() == 1 ? originals : Batch::concatenate(parts),
          arma::repmat(get_training_classes(indices), parts.size(), 1),
          clean_.population->class_names};
}

LabeledSamples JobData::get_raw_training(const arma::uvec& indices) const {
  return augment_samples(indices, get_corrupted(indices, training_noise_, Side::kTrain),
                         std::identity());
}

std::unique_ptr<Fitter> JobData::make_fitter() const {
  const bool is_clean = pipeline_.count_copies() == 0 &&
                        Corruption(plan_.get_noise(job_), Side::kTrain).key() == Key();
  const auto make_training_data = [&](const arma::uvec& indices) -> TrainingDataPtr {
    if (indices.empty()) return nullptr;
    if (are_from_training_dataset(indices) && is_clean) return clean_.training_dataset;
    return std::make_shared<TrainingData>(
        augment_samples(indices, get_preprocessed(indices, training_noise_, Side::kTrain),
                        [this](const Batch& copies) { return preprocess(copies); }));
  };
  const Split& split = plan_.get_split(job_);
  return std::make_unique<Fitter>(
      make_training_data(train_), make_training_data(gallery_),
      make_fitting_stream(plan_.experiment().seed, split.repeat, split.fold));
}

Origins JobData::list_origins() const {
  const SplitSet& split_set = plan_.get_split_set(job_);
  const auto list_sample_origins = [&](const arma::uvec& indices) {
    std::vector<Origin> origins;
    for (const Index i : indices) {
      origins.push_back(
          {i, split_set.excludes_duplicates ? clean_.population->first_occurrences[i] : i,
           i < split_set.groups.size() ? split_set.groups[i] : i});
    }
    return origins;
  };
  return {list_sample_origins(train_), list_sample_origins(gallery_), !split_set.groups.empty(),
          pipeline_.count_copies(),    dataset_.classes.size(),       dataset_.positive_class};
}

Validation JobData::make_validation(const Pipeline& pipeline, std::uint32_t noise) const {
  if (!pipeline.tunes_on_noise) return {};
  return [this, corruption = Corruption(plan_.experiment().noises[noise], Side::kTest)](
             const arma::uvec& indices) {
    if (!corruption.changes_values()) return get_clean(indices);
    return preprocess(
        corrupt(corruption, get_raw(indices), indices, repeat_stream_.branch("validation")));
  };
}

Validation JobData::make_clean_validation() const {
  if (!changes_values(training_noise_, Side::kTrain)) return {};
  return [this](const arma::uvec& indices) { return get_clean(indices); };
}

}  // namespace facelab
