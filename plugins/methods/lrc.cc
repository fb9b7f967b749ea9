#include <facelab/parallel.h>
#include <facelab/plugin.h>
#include <facelab/subspaces.h>

using namespace facelab;

namespace {

constexpr auto kRank = kDimensions.derived("the rank of the class's samples");

/// Returns the nonzero eigenpairs of X Xᵀ, where X is `samples` (feature_count × class_size). If
/// the mean is large, the Gram matrix loses the small eigenvalues to rounding, so the basis is
/// computed from the centered samples and then extended by the mean.
Eigen compute_class_subspace(const arma::mat& samples, const TrainingSet& training) {
  const arma::vec mean = arma::mean(samples, 1);
  arma::mat axes = training.decompose(samples.each_col() - mean).vectors;
  arma::vec mean_residual = mean;
  for (int pass = 0; pass < 2; ++pass) mean_residual -= axes * (axes.t() * mean_residual);
  if (arma::norm(mean_residual) > std::sqrt(kRankTolerance) * arma::norm(mean)) {
    axes = arma::join_rows(axes, arma::normalise(mean_residual));
  }
  if (axes.empty()) return {{}, axes};
  Eigen decomposition;
  arma::mat unused;
  arma::svd_econ(decomposition.vectors, decomposition.values, unused, axes.t() * samples, "left");
  return {arma::square(decomposition.values), axes * decomposition.vectors};
}

/// Returns whether every training sample lies in the span of the orthonormal columns of `basis`.
/// Such a class is at distance 0 from all probes. After `standardize`, feature_count − 1 dimensions
/// suffice.
bool spans_all_samples(const arma::mat& basis, const TrainingSet& training) {
  for (Index i = 0; i < training.size(); ++i) {
    const arma::vec sample = training.samples_at({i});
    if (arma::norm(sample - basis * (basis.t() * sample)) >
        std::sqrt(kRankTolerance) * arma::norm(sample))
      return false;
  }
  // Small residuals may be significant if features have very different scales or a large offset.
  return basis.n_cols >= training.principal_scatter().n_elem;
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  std::vector<arma::mat> bases(training.classes());
  parallel_for_chunked(bases.size(), [&](Index k) {
    const Eigen subspace =
        compute_class_subspace(training.samples_at(training.members(k)), training);
    const Index dimension_count =
        subspace.values.empty() ? 0 : count_to_keep(settings, kRank, subspace.values.n_elem);
    bases[k] = subspace.vectors.head_cols(dimension_count);
    if (dimension_count >= training.format().features() || spans_all_samples(bases[k], training)) {
      decline("a class spans all {} dimensions of the data; set 'dimensions' to a lower value",
              dimension_count);
    }
  });
  return {Scorer{ClassSubspaces(arma::mat(training.coordinates(), training.classes()), bases)}};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = size.of_samples(),
          .working = size.of_samples() + size.of_probes() +
                     JobSize::matrix(size.samples + 3 * size.classes, size.probes) +
                     5 * size.threads * JobSize::matrix(size.coordinates, size.largest_class)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "lrc",
          .summary = "Linear regression classification: the nearest linear subspace",
          .manual =
              "Assigns a probe y to the class with the smallest least-squares residual ‖y − X_i "
              "β_i‖, where X_i holds the training samples of class i (Naseem, Togneri and "
              "Bennamoun 2010), or their leading `dimensions` left singular vectors. With "
              "`dimensions: 3`, this is the linear subspace method for Lambertian faces.",
          .parameters = {kRank},
          .role = Method{.fit = fit,
                         .output = Method::Output::kScores,
                         .invariant = always,
                         .needs = estimate_memory},
          .title = "LRC"};
}
