#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kNeighbors =
    Integer("neighbors",
            "Connects each sample to this number of nearest neighbors, regardless of class.")
        .at_least(1)
        .derived("all samples of the same class");

/// Returns Z W Zᵀ (k × k) and the degree of each sample, for the samples `z` (k × sample_count) and
/// the symmetric affinity matrix W with heat-kernel weights. Each sample is connected to its
/// `neighbor_count` nearest neighbors or, if that is not set, to its class.
std::pair<arma::mat, arma::vec> compute_graph_moment(const TrainingSet& training,
                                                     const arma::mat& z,
                                                     std::optional<Index> neighbor_count) {
  constexpr Index kBlockSize = 256;
  const double kernel_width = 2 * arma::mean(squared_norms(z));
  arma::mat weighted_sums(arma::size(z));
  arma::vec degrees(z.n_cols);
  arma::mat distances;
  for (Index j = 0; j < z.n_cols; ++j) {
    arma::uvec neighbor_indices = training.members(training.labels()[j]);
    if (neighbor_count) {
      if (j % kBlockSize == 0) {
        distances = squared_distances(z, z.cols(j, std::min(j + kBlockSize, z.n_cols) - 1));
      }
      distances(j, j % kBlockSize) = arma::datum::inf;
      neighbor_indices =
          arma::uvec(arma::stable_sort_index(distances.col(j % kBlockSize))).head(*neighbor_count);
    }
    const arma::mat neighbors = z.cols(neighbor_indices);
    const arma::vec weights =
        arma::exp(-squared_norms(neighbors.each_col() - z.col(j)) / kernel_width).t();
    weighted_sums.col(j) = neighbors * weights;
    degrees[j] += arma::accu(weights) / 2;
    degrees(neighbor_indices) += weights / 2;
  }
  const arma::mat moment = weighted_sums * z.t();
  return {(moment + moment.t()) / 2, degrees};
}

Model fit(const TrainingSet& samples, const Settings& settings, Random& /*random*/) {
  const PrincipalSubspace subspace(samples, settings);
  const TrainingSet& training = subspace.training();
  const std::optional<Index> neighbor_count = settings.find(kNeighbors);
  if (neighbor_count && *neighbor_count >= training.size()) {
    decline("neighbors={} is too large: there are only {} training samples", *neighbor_count,
            training.size());
  }
  const arma::mat z =
      training.components().scores.head_rows(get_pca_dimensions(training, settings));
  const auto [moment, degrees] = compute_graph_moment(training, z, neighbor_count);
  const Eigen total = eigen_of_outer(z.each_row() % arma::sqrt(degrees).t());
  const arma::mat whitening = total.vectors.each_row() / arma::sqrt(total.values).t();
  const Eigen eigenpairs = eigen(whitening.t() * moment * whitening);
  const arma::mat directions = total.vectors * unwhiten(eigenpairs, total.values);
  return subspace.lift_model(
      make_projection_model(training, {eigenpairs.values, arma::normalise(directions)}, settings));
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  return {.asks = MemoryNeeds::Asks::kScores,
          .working = 3 * size.of_samples() + 4 * size.of_square(),
          .features =
              settings.has(kDimensions) ? size.rank() : std::min(size.rank(), size.classes - 1)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "lpp",
          .summary = "Locality preserving projections (Laplacianfaces)",
          .manual =
              "Solves Z W Zᵀ w = λ Z D Zᵀ w for unit vectors w, where Z holds the leading "
              "principal components, W is the affinity matrix and D is its degree matrix (He and "
              "Niyogi 2003). An edge between samples at distance d has the weight exp(−d² / t), "
              "where t is the mean squared distance between samples. An edge to a neighbor that is "
              "not mutual has half that weight.",
          .parameters = {kPcaDimensions, kDimensions, kNeighbors},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_memory},
          .title = "LPP"};
}
