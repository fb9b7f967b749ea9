#include "pipeline/evaluation/streaming.h"

#include <ranges>

#include "facelab/parallel.h"
#include "pipeline/probes.h"

namespace facelab {
namespace {

/// Returns the verification scores of `probes` from the pipeline's classifier, refitted to the
/// enrolled classes at `rows` alone.
arma::mat score_against_classes(const FittedPipeline& fitted, const arma::uvec& rows,
                                const Batch& probes) {
  std::vector<Index> members;
  for (const Index row : rows) members.append_range(fitted.gallery->members(row));
  const arma::uvec indices(members);
  const bool makes_features = fitted.method->output() == Method::Output::kFeatures;
  FittedPipeline partial;
  partial.candidate = fitted.candidate;
  partial.enroll_features(makes_features
                              ? fitted.gallery->samples_at(indices)
                              : fitted.stage->enrolled()->samples().batch.subset(indices).matrix(),
                          {fitted.gallery->labels()(indices), {}}, Random(0));
  const Batch transformed = fitted.stage->transform(probes);
  const arma::mat features =
      makes_features ? fitted.method->transform(transformed) : transformed.matrix();
  return partial.score_features(features, true).get_verification();
}

/// Returns the genuine scores that the pipeline gives if its classes are scored independently, or
/// nothing if it cannot be refitted to few classes.
std::vector<double> estimate_genuine_scores(const FittedPipeline& fitted, const Batch& probes,
                                            const arma::uvec& true_classes, Index block_size) {
  constexpr Index kMaxGroupSize = 128;
  constexpr Index kMinGroupCount = 32;
  if (fitted.candidate.classifier.spec == nullptr) return {};
  const Index class_count = fitted.classes.n_elem;
  const Index group_count =
      std::min(class_count / 2, std::max(kMinGroupCount, class_count / kMaxGroupSize));
  // The class at row r is in group r % group_count, at row r / group_count.
  const std::vector<Index> true_rows = find_true_rows(fitted.classes, true_classes);
  std::vector<std::vector<Index>> positions_by_group(group_count);
  for (Index j = 0; j < true_rows.size(); ++j) {
    if (true_rows[j] != kUnenrolledRow) positions_by_group[true_rows[j] % group_count].push_back(j);
  }
  std::vector<double> estimates(true_rows.size(), arma::datum::nan);
  try {
    parallel_for(group_count, [&](Index group) {
      for (const auto block : std::views::chunk(positions_by_group[group], 4 * block_size)) {
        const arma::uvec positions(std::vector(std::from_range, block));
        const arma::mat scores = score_against_classes(
            fitted, arma::regspace<arma::uvec>(group, group_count, class_count - 1),
            probes.subset(positions));
        for (Index j = 0; j < positions.n_elem; ++j)
          estimates[positions[j]] = scores(true_rows[positions[j]] / group_count, j);
      }
    });
  } catch (const std::exception&) {
    return {};  // A fault that the whole gallery shares is reported when that is scored.
  }
  std::erase_if(estimates, [](double estimate) { return std::isnan(estimate); });
  return estimates;
}

}  // namespace

void stream_scores(const FittedPipeline& fitted, const Batch& probes,
                   const arma::uvec& true_classes, Index block_size, ScoreAccumulator& accumulator,
                   Cost& cost, const std::function<void(const Scores&)>& observe_block) {
  const auto add_blocks = [&](bool is_first_pass) {
    for (Index first = 0; first < probes.size(); first += block_size) {
      const Index count = std::min(block_size, probes.size() - first);
      const Index test_count = std::clamp(true_classes.n_elem, first, first + count) - first;
      Scores scores =
          Probes(probes.slice(first, count)).score(fitted, true, is_first_pass ? &cost : nullptr);
      if (is_first_pass) observe_block(scores);
      accumulator.add(fitted.classes, std::move(scores),
                      true_classes(make_index_range(first, test_count)));
    }
  };
  accumulator.start_streaming(estimate_genuine_scores(fitted, probes, true_classes, block_size));
  add_blocks(true);
  if (accumulator.start_second_pass()) add_blocks(false);
}

}  // namespace facelab
