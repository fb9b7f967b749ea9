#include "pipeline/inner_folds.h"
#include "data/samples/batch.h"
#include "pipeline/fitter.h"
#include "pipeline/inner_splits.h"
#include "pipeline/training_data.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Augmented samples stay in the fold of their original and are never validation samples") {
  // Each sample's only feature is its index. Its two augmented copies add 0.1 and 0.2.
  constexpr Index kCount = 20;
  const arma::rowvec indices = arma::regspace<arma::rowvec>(0, kCount - 1);
  const arma::uvec classes = arma::regspace<arma::uvec>(0, kCount - 1) / 5;
  const Batch batch(std::make_shared<Samples>(
      Format{.width = 1}, arma::mat(arma::join_rows(indices, indices + 0.1, indices + 0.2))));
  const Fitter outer(
      std::make_shared<TrainingData>(LabeledSamples{batch, arma::repmat(classes, 3, 1)}), nullptr,
      Random(1));
  Origins origins{.train = {}, .gallery = {}, .copy_count = 2};
  for (Index i = 0; i < kCount; ++i) origins.train.push_back({i, i, i});
  const InnerFolds folds(outer, origins, {});
  Index validation_count = 0;
  for (const InnerSplit& split : make_inner_splits(origins, folds.get_train_classes(),
                                                   folds.get_enrolled_classes(), Random(1))
                                     .splits) {
    const InnerFold fold = folds.make_fold(split, false);
    const arma::mat training_indices =
        arma::floor(fold.fitter.initial_stage().train()->samples().batch.matrix());
    CHECK(training_indices.n_elem == 3 * (kCount - fold.sample_indices.n_elem));
    for (const Index probe : fold.sample_indices) CHECK(arma::accu(training_indices == probe) == 0);
    validation_count += fold.sample_indices.n_elem;
  }
  CHECK(validation_count == kCount);
}

}  // namespace
}  // namespace facelab::test
