
#include "search.h"

using namespace facelab;
using neighbors::Search;

namespace {

constexpr auto kNeighbors =
    Integer("k", "The number of neighbors that vote. Tied votes go to the nearest class.")
        .at_least(1)
        .by_default(1);
constexpr auto kMetric =
    Choice("metric", "`mahalanobis-cosine` first scales each feature to unit training variance.")
        .among("euclidean cosine manhattan mahalanobis-cosine chi-square yang")
        .by_default("euclidean");

bool is_invariant(const Settings& settings) {
  return settings.is(kMetric, "euclidean") || settings.is(kMetric, "cosine");
}

std::unique_ptr<Search> make_search(const TrainingSet& gallery, const Settings& settings) {
  const Index k = settings[kNeighbors];
  const std::string metric = settings[kMetric];
  if (is_invariant(settings) && gallery.has_fast_gram())
    return neighbors::make_gram_search(gallery, metric == "cosine");
  if (metric == "yang") return neighbors::make_yang_search(gallery);
  if (metric == "manhattan" || metric == "chi-square")
    return neighbors::make_elementwise_search(gallery, metric == "chi-square", k);
  return neighbors::make_euclidean_search(gallery, metric, k);
}

Scorer fit(const TrainingSet& gallery, const Settings& settings, Random& /*random*/) {
  const Index k = settings[kNeighbors];
  if (k > gallery.size()) decline("k={} is more than the {} training samples", k, gallery.size());
  const std::shared_ptr<const Search> search = make_search(gallery, settings);
  return {[search, k](const ProbeBatch& probes) { return search->score(probes, k); }};
}

PairScorer make_pair_scorer(const TrainingSet* training, const Settings& settings) {
  return neighbors::make_pair_scorer(training, settings[kMetric]);
}

bool pairs_need_training(const Settings& settings) {
  return settings.is(kMetric, "mahalanobis-cosine") || settings.is(kMetric, "yang");
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  using Asks = MemoryNeeds::Asks;
  if (is_invariant(settings) && size.has_fast_gram) {
    const double block_size = std::max(12.0, (3 << 20) / size.samples);
    return {
        .asks = Asks::kGram,
        .kept = JobSize::matrix(4, size.samples),
        .working = JobSize::matrix(size.samples, std::min(size.probes, size.threads * block_size))};
  }
  // The prefilter adds a copy in single precision, but holds only a few values for each probe.
  const bool has_prefilter =
      size.samples >= neighbors::kMinPrefilterClassSize * size.classes && is_invariant(settings);
  const bool has_trees = neighbors::suits_trees(size.samples / size.classes, size.coordinates,
                                                settings.is(kMetric, "manhattan"));
  const bool is_yang = settings.is(kMetric, "yang");
  const double copy_count = has_trees                                                     ? 2.2
                            : has_prefilter || settings.is(kMetric, "mahalanobis-cosine") ? 1.5
                                                                                          : 1;
  const double value_count = has_prefilter ? size.samples / 16 : size.samples;
  const double probes =
      std::min(size.probes, size.threads * std::clamp(size.coordinates, 96.0, 512.0));
  return {.asks = is_yang ? Asks::kSamples : Asks::kMeans,
          .kept = copy_count * size.of_samples() + JobSize::matrix(has_trees ? 6 : 3, size.samples),
          .working = JobSize::matrix(value_count + size.coordinates, probes) +
                     (is_yang ? size.of_samples() : 0)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "nearest-neighbor",
          .summary = "The class of the nearest training samples",
          .manual =
              "A class's score is minus the distance to its nearest sample, whatever `k` is. Ties "
              "between neighbors go to the earlier training sample. `chi-square` is "
              "2 Σ (x − y)² / (x + y), as in OpenCV's recognizer, and declines negative features. "
              "`yang` sums the Euclidean distances along each of `2dpca`'s axes. Under the "
              "protocol `pairs`, a score is minus the distance within the pair.",
          .parameters = {kNeighbors, kMetric},
          .role = Classifier{.fit = fit,
                             .invariant = is_invariant,
                             .needs = estimate_memory,
                             .make_pair_scorer = make_pair_scorer,
                             .pairs_need_training = pairs_need_training},
          .title = "nearest neighbor"};
}
