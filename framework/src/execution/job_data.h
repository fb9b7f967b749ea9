#pragma once

#include "pipeline/corruption.h"
#include "pipeline/tuner.h"
#include "plan/plan.h"

namespace facelab {

/// Whole datasets after a pipeline's fixed steps, without noise. Many jobs share them. Under the
/// protocol `pairs`, only the samples that are in a pair.
struct CleanSamples {
  CleanSamples(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline);

  arma::uvec indices;  ///< Those of `samples` in the dataset, ascending. Empty if they are all.
  Batch samples;
  std::shared_ptr<const CombinedLabels> population;
  TrainingDataPtr training_dataset;  ///< Null without `learn_on`.
};

/// The samples of one job. Noise and the fixed steps, the preprocessing that needs no fitting,
/// are applied on request.
///
/// Indices from dataset().size() on refer to the `learn_on` dataset, and one `indices` vector never
/// mixes the two datasets.
/// `noise` is an index into Experiment::noises.
class JobData {
 public:
  /// It serves every pipeline with the preprocessing and the augmentation of `pipeline`.
  JobData(const Plan& plan, const TrainingJob& job, const Pipeline& pipeline, CleanSamples clean);

  const Dataset& dataset() const { return dataset_; }
  const CombinedLabels& population() const { return *clean_.population; }
  const arma::uvec& train() const { return train_; }
  const arma::uvec& test() const { return test_; }

  /// The test samples, followed by the unenrolled probes.
  const arma::uvec& probes() const { return probes_; }

  /// The gallery, or else the training samples.
  const arma::uvec& enrolled() const { return gallery_.empty() ? train_ : gallery_; }

  /// The pairs of the tested fold; null unless the protocol is `pairs`.
  const PairList* find_pairs() const;

  /// The true classes or, in a split of `permutations`, the permuted ones.
  arma::uvec get_classes(const arma::uvec& indices) const;

  /// The same, with the training side's label noise.
  arma::uvec get_training_classes(const arma::uvec& indices) const;

  /// The argument of ScoreAccumulator's constructor.
  Index count_stored_score_rows() const;

  bool changes_values(std::uint32_t noise, Side side) const;

  /// With the noise, before preprocessing.
  Batch get_corrupted(const arma::uvec& indices, std::uint32_t noise, Side side) const;

  /// As get_corrupted(), for one side of pairs: references have the training side's noise, from a
  /// stream of their own, since a sample can also be a probe.
  Batch get_pair_samples(const arma::uvec& indices, std::uint32_t noise, Side side) const;

  /// Applies the fixed steps.
  Batch preprocess(const Batch& batch) const;

  /// Whether one of them is a script with `single_process`, which leaves the other threads idle.
  bool has_single_process_step() const;

  /// With the noise, after the fixed steps.
  Batch get_preprocessed(const arma::uvec& indices, std::uint32_t noise, Side side) const;

  /// Without noise, after the fixed steps.
  Batch get_clean(const arma::uvec& indices) const;

  /// Samples to fit to or to enroll, before preprocessing. They have the training side's noise, on
  /// labels too, and are followed by the copies of `augment`.
  LabeledSamples get_raw_training(const arma::uvec& indices) const;

  std::unique_ptr<Fitter> make_fitter() const;

  /// The dataset index, duplicate and group of each training and gallery sample, for inner folds.
  Origins list_origins() const;

  /// The validation data for tuning `pipeline` under `noise`.
  Validation make_validation(const Pipeline& pipeline, std::uint32_t noise) const;

  /// The validation data without noise; null if the training samples have none.
  Validation make_clean_validation() const;

 private:
  bool are_from_training_dataset(const arma::uvec& indices) const {
    return indices[0] >= dataset_.size();
  }
  Batch get_raw(const arma::uvec& indices) const;
  Batch corrupt(const Corruption& corruption, const Batch& batch, const arma::uvec& indices,
                const Random& stream) const;

  /// `originals`, followed by their augmented copies after `prepare_copies`.
  LabeledSamples augment_samples(const arma::uvec& indices, const Batch& originals,
                                 const std::function<Batch(const Batch&)>& prepare_copies) const;

  const Plan& plan_;
  TrainingJob job_;
  const Pipeline& pipeline_;
  const Dataset& dataset_;
  CleanSamples clean_;
  arma::uvec train_;
  arma::uvec gallery_;
  arma::uvec test_;
  arma::uvec probes_;
  std::uint32_t training_noise_;
  Random repeat_stream_;
  Lazy<arma::vec> standard_deviations_;  // Of a table's features in the clean training samples.
};

}  // namespace facelab
