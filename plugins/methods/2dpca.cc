#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kAxes =
    Integer("axes", "The number of projection axes, which is the number of features per image row.")
        .at_least(1)
        .derived("the smallest number that explains 95% of the variance");

constexpr double kDefaultVarianceFraction = 0.95;

/// Returns the rows of all centered images as columns (width × height · sample_count).
arma::mat stack_image_rows(const arma::mat& samples, const TrainingSet& training) {
  arma::mat rows = samples.each_col() - training.mean();
  rows.reshape(training.format().width, rows.n_elem / training.format().width);
  return rows;
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const Eigen eigenpairs = eigen_of_outer(stack_image_rows(training.samples(), training));
  const Index axis_count =
      count_to_keep(settings, kAxes, eigenpairs.values.n_elem,
                    count_for_fraction(eigenpairs.values, kDefaultVarianceFraction));
  return {.map = Embedding{[&training, axes = eigenpairs.leading(axis_count).vectors](
                               const arma::mat& samples) {
                             arma::mat features = axes.t() * stack_image_rows(samples, training);
                             features.reshape(features.n_elem / samples.n_cols, samples.n_cols);
                             return features;
                           },
                           axis_count},
          .chosen = settings.has(kAxes) ? "" : fmt::format("axes={}", axis_count)};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& settings) {
  const Index width = size.format.width;
  // The default count is largest when all axes have equal variance.
  const Index axis_count = std::min(width, settings.find(kAxes).value_or(count_for_fraction(
                                               arma::ones(width), kDefaultVarianceFraction)));
  return {.asks = MemoryNeeds::Asks::kSamples,
          .working = std::max(size.of_samples(), size.of_probes()),
          .features = static_cast<double>(axis_count * size.format.height)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "2dpca",
      .summary = "Two-dimensional PCA: principal components of the image rows",
      .manual =
          "The features of a centered image A are A U, where U holds the leading eigenvectors of Σ "
          "A_jᵀ A_j over the centered training images (Yang et al. 2004). There are height × "
          "`axes` features. For the paper's distance, use `nearest-neighbor: {metric: yang}`.",
      .parameters = {kAxes},
      .role = Method{.fit = fit, .needs_images = true, .needs = estimate_memory},
      .title = "2DPCA"};
}
