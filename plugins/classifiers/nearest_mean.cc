#include <facelab/plugin.h>
#include <facelab/span.h>
#include <facelab/subspaces.h>

using namespace facelab;

namespace {

constexpr auto kMetric =
    Choice("metric", "The Euclidean distance, or the cosine distance (1 − cosine similarity).")
        .among("euclidean cosine")
        .derived("euclidean");

Scorer fit(const TrainingSet& gallery, const Settings& settings, Random& /*random*/) {
  if (!settings.is(kMetric, "cosine")) return {ClassSubspaces(gallery.class_means(), {})};
  check_short_samples(gallery);
  return {[means = arma::mat(arma::normalise(gallery.class_means()))](const arma::mat& probes) {
    return arma::mat(inner_products(means, arma::normalise(probes)) - 1);
  }};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = 2 * JobSize::matrix(size.coordinates, size.classes),
          .working = size.of_probes() + 2 * JobSize::matrix(size.classes, size.probes)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "nearest-mean",
          .summary = "Nearest centroid: the class whose mean is closest to the probe",
          .parameters = {kMetric},
          .role = Classifier{.fit = fit, .invariant = always, .needs = estimate_memory},
          .title = "nearest mean"};
}
