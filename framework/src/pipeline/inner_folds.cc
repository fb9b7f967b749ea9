#include "pipeline/inner_folds.h"

namespace facelab {

bool InnerFold::has_enrolled_probe() const {
  return !arma::uvec(
              arma::intersect(true_classes, fitter.initial_stage().enrolled()->samples().classes))
              .empty();
}

InnerFolds::InnerFolds(const Fitter& outer, const Origins& origins, const Chain& preprocess)
    : outer_(outer), origins_(origins), uses_gram_(may_use_gram(preprocess)) {}

LabeledSamples InnerFolds::get_samples(const TrainingData& data) const {
  return uses_gram_ ? data.get_cached_samples() : data.samples();
}

Index InnerFolds::count_originals(const TrainingData& data) const {
  return data.samples().classes.n_elem / (origins_.copy_count + 1);
}

arma::uvec InnerFolds::get_train_classes() const {
  const TrainingData& data = *outer_.initial_stage().train();
  return data.samples().classes.head(count_originals(data));
}

arma::uvec InnerFolds::get_enrolled_classes() const {
  const TrainingData& data = *outer_.initial_stage().enrolled();
  return data.samples().classes.head(count_originals(data));
}

TrainingDataPtr InnerFolds::select_samples(const TrainingDataPtr& data,
                                           const arma::uvec& positions) const {
  if (positions.empty()) return nullptr;
  const Index original_count = count_originals(*data);
  if (positions.n_elem == original_count) return data;
  arma::uvec with_copies;
  for (Index copy = 0; copy <= origins_.copy_count; ++copy) {
    with_copies = arma::join_cols(with_copies, positions + copy * original_count);
  }
  return std::make_shared<TrainingData>(get_samples(*data).subset(with_copies));
}

InnerFold InnerFolds::make_fold(const InnerSplit& split, bool pool_is_gallery) const {
  const Stage& stage = outer_.initial_stage();
  const TrainingDataPtr& pool = pool_is_gallery ? stage.enrolled() : stage.train();
  const LabeledSamples probes = get_samples(*pool).subset(split.test);
  arma::uvec indices = split.test;
  for (Index& i : indices) i = (pool_is_gallery ? origins_.gallery : origins_.train)[i].sample;
  return {Fitter(select_samples(stage.train(), split.train), select_samples(pool, split.gallery),
                 outer_.random().branch(split.stream)),
          Probes(probes.batch), probes.classes, indices};
}

}  // namespace facelab
