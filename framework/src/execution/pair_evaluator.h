#pragma once

#include "execution/job_data.h"

namespace facelab {

/// Returns what `fitted` makes of `batch`, which has been through the fixed steps. Unlike span
/// coordinates, these preserve the distance between any two samples. `fitted` is null for a
/// pipeline that is not fitted.
Batch compute_pair_features(const FittedPipeline* fitted, const Batch& batch);

/// The samples on one side of some pairs, so that one that is in several pairs is processed once.
struct PairSideIndices {
  /// `side` is kTrain for the references.
  PairSideIndices(const PairList& pairs, Side side);

  arma::uvec distinct;   ///< Indices into the dataset, ascending.
  arma::uvec positions;  ///< Into `distinct`, for each pair.
};

/// Scores the pairs of one job of the protocol `pairs`. Not thread-safe.
class PairEvaluator {
 public:
  PairEvaluator(const Plan& plan, const TrainingJob& job, const JobData& data);

  /// Returns why `pipeline` is skipped, or nullopt if it is not.
  std::optional<std::string> find_skip_reason(const Pipeline& pipeline) const;

  /// Returns the objective of `tune`: the number of validation pairs that the best threshold
  /// decides correctly, and any measure of `tune_by`. They have `noise`, if that is given.
  Tuner::Objective make_objective(const Pipeline& pipeline, std::optional<std::uint32_t> noise);

  /// The scores without noise. The caller keeps them for all noises of one fitted pipeline.
  struct CleanScores {
    Lazy<std::vector<double>> test;
    Lazy<std::vector<double>> validation;
  };

  /// Adds the pair arrays of record_arrays to `record`. `fitted` is null unless
  /// is_fitted_for_pairs(pipeline).
  void evaluate(const Pipeline& pipeline, const FittedPipeline* fitted, std::uint32_t noise,
                const CleanScores& clean_scores, Record& record);

  /// Frees the corrupted samples, which are otherwise kept for the next pipeline.
  void release_samples() { corrupted_.clear(); }

 private:
  /// The features of PairSideIndices::distinct.
  struct PairSide {
    Batch samples;
    arma::uvec positions;  // Into `samples`, for each pair.
  };

  PairSide load_side(std::uint32_t fold, Side side, std::optional<std::uint32_t> noise,
                     const FittedPipeline* fitted);

  /// Returns the concatenated scores of `folds`.
  std::vector<double> score_folds(const PluginInstance& classifier, const FittedPipeline* fitted,
                                  const IndexList& folds, std::optional<std::uint32_t> noise);

  static std::vector<double> compare_sides(const PairSide& first, const PairSide& second,
                                           const PairScorer& scorer);

  const SplitSet& split_set_;
  const Split& split_;
  const JobData& data_;
  std::map<std::tuple<std::uint32_t, Side, std::uint32_t>, Lazy<Batch>>
      corrupted_;  // By fold, side and noise.
};

}  // namespace facelab
