#pragma once

#include "pipeline/fitter.h"
#include "pipeline/inner_splits.h"
#include "pipeline/probes.h"

namespace facelab {

/// One fold of a cross-validation inside a training set.
struct InnerFold {
  Fitter fitter;
  Probes probes;
  arma::uvec true_classes;    ///< Of the probes.
  arma::uvec sample_indices;  ///< The probes' indices in the dataset.

  /// Whether any probe's class is enrolled, so that it can be classified correctly.
  bool has_enrolled_probe() const;
};

/// Makes folds from the samples of an outer Fitter. An augmented copy is fitted to, or enrolled,
/// wherever its original is, and is never a probe.
class InnerFolds {
 public:
  /// Refers to `outer` and `origins`.
  InnerFolds(const Fitter& outer, const Origins& origins, const Chain& preprocess);

  /// The class of each sample, without the augmented copies.
  arma::uvec get_train_classes() const;
  arma::uvec get_enrolled_classes() const;

  /// See InnerSplits for `pool_is_gallery`.
  InnerFold make_fold(const InnerSplit& split, bool pool_is_gallery) const;

 private:
  LabeledSamples get_samples(const TrainingData& data) const;
  Index count_originals(const TrainingData& data) const;

  /// The originals at `positions` and their copies. Null if `positions` is empty.
  TrainingDataPtr select_samples(const TrainingDataPtr& data, const arma::uvec& positions) const;

  const Fitter& outer_;
  const Origins& origins_;
  bool uses_gram_;
};

}  // namespace facelab
