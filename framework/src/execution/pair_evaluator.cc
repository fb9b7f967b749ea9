#include "execution/pair_evaluator.h"

#include "common/matrix_conversions.h"
#include "common/pair_thresholds.h"
#include "data/call_plugin.h"
#include "data/samples/underflow.h"
#include "experiment/measure_reader.h"
#include "pipeline/validation_measure.h"

namespace facelab {
namespace {

arma::rowvec compute_cosines(const arma::mat& first, const arma::mat& second) {
  return arma::sum(arma::normalise(first) % arma::normalise(second), 0);
}

}  // namespace

Batch compute_pair_features(const FittedPipeline* fitted, const Batch& batch) {
  if (fitted == nullptr) return batch;
  const FittedMethod& method = *fitted->method;
  if (method.output() == Method::Output::kSamples) return fitted->stage->transform(batch);
  // The last span coordinate is only the length of a sample's part outside the span.
  const TrainingSet& training = method.training();
  if (training.coordinates() < training.format().features() &&
      fitted->dimensions == training.coordinates()) {
    decline(
        "{} declares 'invariant' and keeps all coordinates, which do not determine the distance "
        "between two test samples",
        method.spec.type);
  }
  arma::mat features(fitted->dimensions, batch.size(), arma::fill::none);
  const Index block_size = get_probe_block_size(training.size(), batch.format().features());
  for (Index first = 0; first < batch.size(); first += block_size) {
    const Index count = std::min(block_size, batch.size() - first);
    features.cols(first, first + count - 1) =
        method.transform(fitted->stage->transform(batch.slice(first, count)))
            .head_rows(features.n_rows);
  }
  return {fitted->gallery->format(), std::move(features)};
}

PairSideIndices::PairSideIndices(const PairList& pairs, Side side)
    : positions(to_uvec(side == Side::kTrain ? pairs.references : pairs.probes)) {
  distinct = arma::unique(positions);
  positions = find_positions(positions, distinct);
}

PairEvaluator::PairEvaluator(const Plan& plan, const TrainingJob& job, const JobData& data)
    : split_set_(plan.get_split_set(job)), split_(plan.get_split(job)), data_(data) {}

std::optional<std::string> PairEvaluator::find_skip_reason(const Pipeline& pipeline) const {
  if (is_fitted_for_pairs(pipeline) && !split_set_.has_fitting_samples(split_))
    return "a fitted method needs three folds of pairs: to fit it, to select its threshold and to "
           "test it";
  return find_reason_to_skip_pairs(pipeline);
}

PairEvaluator::PairSide PairEvaluator::load_side(std::uint32_t fold, Side side,
                                                 std::optional<std::uint32_t> noise,
                                                 const FittedPipeline* fitted) {
  const auto [indices, positions] =
      PairSideIndices(split_set_.get_pairs(split_.repeat, fold), side);
  if (!noise || !data_.changes_values(*noise, side))
    return {compute_pair_features(fitted, data_.get_clean(indices)), positions};
  const Batch& samples = corrupted_[{fold, side, *noise}].get(
      [&] { return data_.preprocess(data_.get_pair_samples(indices, *noise, side)); });
  return {compute_pair_features(fitted, samples), positions};
}

std::vector<double> PairEvaluator::compare_sides(const PairSide& first, const PairSide& second,
                                                 const PairScorer& scorer) {
  constexpr Index kBlockValueCount = 1 << 17;
  std::vector<double> scores(first.positions.n_elem);
  const Index block_size = std::max<Index>(kBlockValueCount / first.samples.format().features(), 1);
  parallel_for_blocks(scores.size(), block_size, [&](Index start, Index count) {
    const auto gather = [&](const PairSide& side) {
      return side.samples.subset(side.positions.subvec(start, start + count - 1)).matrix();
    };
    const arma::rowvec block = scorer(gather(first), gather(second));
    check_output(block, 1, count, "pair scores");
    std::ranges::copy(block, &scores[start]);
  });
  return scores;
}

std::vector<double> PairEvaluator::score_folds(const PluginInstance& classifier,
                                               const FittedPipeline* fitted, const IndexList& folds,
                                               std::optional<std::uint32_t> noise) {
  const PluginSpec& spec = *classifier.spec;
  const auto& role = spec.role<Classifier>();
  const PairScorer scorer = call_plugin(spec, [&] {
    const bool needs_training = fitted != nullptr && role.pairs_need_training(classifier.settings);
    return role.make_pair_scorer(needs_training ? fitted->gallery.get() : nullptr,
                                 classifier.settings);
  });
  std::vector<double> scores;
  for (const std::uint32_t fold : folds) {
    const PairSide references = load_side(fold, Side::kTrain, noise, fitted);
    const PairSide probes = load_side(fold, Side::kTest, noise, fitted);
    check_underflow(probes.samples);
    scores.append_range(
        call_plugin(spec, [&] { return compare_sides(references, probes, scorer); }));
  }
  return scores;
}

Tuner::Objective PairEvaluator::make_objective(const Pipeline& pipeline,
                                               std::optional<std::uint32_t> noise) {
  return [this, &pipeline, noise](const FittedPipeline& fitted, Tuner::ValidationScore& result) {
    const std::uint32_t fold = split_set_.list_validation_folds(split_, true)[0];
    const PairList& pairs = split_set_.get_pairs(split_.repeat, fold);
    const std::vector<double> scores =
        score_folds(fitted.candidate.classifier, &fitted, {fold}, noise);
    if (noise) release_samples();
    ThresholdSelector selector;
    selector.add(scores, pairs, fold);
    result.correct_count = selector.maximize_accuracy().correct_count;
    if (pipeline.tuning_measure.empty()) return;
    Repeat repeat{.folds = {{.split = &split_, .record = {}, .decisions = {.pairs = &pairs}}}};
    repeat.folds[0].record.arrays.set(record_arrays::kPairScores, scores);
    result.value = compute_tuning_value(
        define_measure(pipeline.tuning_measure, pipeline.tuning_plugin.get()), repeat, {});
  };
}

void PairEvaluator::evaluate(const Pipeline& pipeline, const FittedPipeline* fitted,
                             std::uint32_t noise, const CleanScores& clean_scores, Record& record) {
  using namespace record_arrays;
  const PluginInstance classifier =
      (fitted != nullptr ? fitted->candidate : Candidate::from_pipeline(pipeline)).classifier;
  IndexList validation_folds = split_set_.list_validation_folds(split_, fitted != nullptr);
  const bool is_clean =
      !data_.changes_values(noise, Side::kTrain) && !data_.changes_values(noise, Side::kTest);
  record.arrays.set(is_clean ? kPairScores : kCleanPairScores, clean_scores.test.get([&] {
    return score_folds(classifier, fitted, {split_.fold}, std::nullopt);
  }));
  record.arrays.set(is_clean ? kValidationScores : kCleanValidationScores,
                    clean_scores.validation.get([&] {
                      return score_folds(classifier, fitted, validation_folds, std::nullopt);
                    }));
  if (is_clean) return;

  validation_folds.resize(std::min<std::size_t>(validation_folds.size(), 1));
  record.arrays.set(kPairScores, score_folds(classifier, fitted, {split_.fold}, noise));
  record.arrays.set(kValidationScores, score_folds(classifier, fitted, validation_folds, noise));
  if (!data_.changes_values(noise, Side::kTest)) return;
  record.arrays.set(
      kEmbeddingCosines,
      compare_sides(load_side(split_.fold, Side::kTest, std::nullopt, fitted),
                    load_side(split_.fold, Side::kTest, noise, fitted), compute_cosines));
}

}  // namespace facelab
