#include "facelab/discriminant.h"

namespace facelab {

Index get_pca_dimensions(const TrainingSet& training, const Settings& settings) {
  const Index rank = training.principal_scatter().n_elem;
  if (settings.has(kPcaDimensions)) return count_to_keep(settings, kPcaDimensions, rank);
  if (training.within_rank() == 0) {
    decline("no class has two different training samples, so the within-class scatter is zero");
  }
  return training.within_rank();
}

PrincipalSubspace::PrincipalSubspace(const TrainingSet& training, const Settings& settings)
    : full_(training) {
  const Index count = find_count(settings, kPcaDimensions).value_or(0);
  const LeadingComponents* leading = count > 0 ? training.find_leading_components(count) : nullptr;
  if (leading == nullptr) return;
  axes_ = leading->axes.head_cols(count);
  reduced_.emplace(training.project(axes_), training.labels(), training.format(),
                   arma::vec(leading->scatter.head(count)));
}

Model PrincipalSubspace::lift_model(Model model) const {
  arma::mat& basis = std::get<Projection>(model.map).basis;
  if (reduced_) basis = axes_ * basis;
  return model;
}

arma::mat compute_between_class_factor(const TrainingSet& training, Index component_count) {
  arma::mat factor = training.principal_axes().class_means.head_rows(component_count);
  factor.each_row() %= arma::sqrt(training.class_sizes()).t();
  return factor;
}

Eigen compute_discriminants(const TrainingSet& training, const arma::vec& diagonal) {
  constexpr double kRoundingScale = 1e-14;  // Equal means give eigenvalues of about 1e-32.
  arma::mat whitened_factor = compute_between_class_factor(training, diagonal.n_elem);
  whitened_factor.each_col() /= arma::sqrt(diagonal);
  const Eigen between = eigen_of_outer(whitened_factor, kRoundingScale);
  if (between.values.empty()) decline("all the classes have the same mean");
  return {between.values, unwhiten(between, diagonal)};
}

arma::mat unwhiten(const Eigen& whitened, const arma::vec& diagonal) {
  arma::mat directions = whitened.vectors.each_col() / arma::sqrt(diagonal);
  for (Index first = 0, end = 1; first < directions.n_cols; first = end++) {
    while (is_tied(whitened.values, end)) ++end;
    if (end - first == 1) continue;
    const arma::mat block = directions.cols(first, end - 1);
    directions.cols(first, end - 1) = block * eigen(-inner_products(block)).vectors;
  }
  fix_signs(directions);
  return directions;
}

arma::rowvec compute_within_class_scatter(const TrainingSet& training,
                                          const arma::mat& directions) {
  return squared_norms(training.within_class(training.scores_along(directions)).t());
}

Eigen compute_regularized_discriminants(const TrainingSet& training, const Settings& settings) {
  const PrincipalAxes& pca = training.principal_axes();
  const Index rank = get_pca_dimensions(training, Settings());
  const double trace = training.within_trace();
  const double ridge = settings[kRegularization] * trace / static_cast<double>(rank);
  if (rank < pca.rank() && ridge < kRankTolerance * pca.scatter.back()) {
    decline("the within-class scatter is singular, so the regularization must be larger; got {}",
            settings[kRegularization]);
  }
  // Solve with the diagonal S_t + ρI instead. Adding S_b to the right-hand side preserves the
  // eigenvectors and their order; their scale and eigenvalues are corrected afterward.
  Eigen solutions = compute_discriminants(training, pca.scatter + ridge);
  const arma::rowvec regularized_scatter =
      compute_within_class_scatter(training, solutions.vectors) +
      ridge * squared_norms(solutions.vectors);
  solutions.vectors.each_row() /= arma::sqrt(regularized_scatter);
  solutions.values /= regularized_scatter.t();
  return solutions;
}

Eigen compute_class_mean_axes(const TrainingSet& training, const arma::mat& subspace,
                              bool weight_by_class_size) {
  const PrincipalAxes& pca = training.principal_axes();
  arma::mat means =
      subspace.t() *
      (weight_by_class_size ? compute_between_class_factor(training, pca.rank()) : pca.class_means);
  if (!weight_by_class_size) means.each_col() -= arma::mean(means, 1);
  const Eigen axes = eigen_of_outer(means, pca.scatter.back());
  return {axes.values, subspace * axes.vectors};
}

const arma::mat& require_null_space(const TrainingSet& training) {
  const arma::mat& null_space = training.within_null_space();
  if (null_space.n_cols == 0) {
    decline(
        "the within-class scatter has no null space: {} samples in {} classes vary in all {} "
        "dimensions. Use fewer training samples, or dcv with a variance below 1",
        training.size(), training.classes(), null_space.n_rows);
  }
  return null_space;
}

Model fit_in_null_space(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  return make_projection_model(
      training, compute_class_mean_axes(training, require_null_space(training), true), settings);
}

Model make_projection_model(const TrainingSet& training, const Eigen& directions,
                            const Settings& settings) {
  const Index count =
      count_to_keep(settings, kDimensions, directions.vectors.n_cols, training.classes() - 1);
  return {
      .map = Projection{training.principal_axes().to_basis(directions.vectors.head_cols(count))},
      .spectrum = directions.values};
}

MemoryNeeds estimate_discriminant_memory(const JobSize& size, const Settings& /*settings*/) {
  const double direction_count = std::min(size.classes - 1, size.rank());
  return {.asks = MemoryNeeds::Asks::kAxes,
          .working = JobSize::matrix(direction_count, 4 * size.rank() + 3 * size.samples),
          .features = direction_count};
}

}  // namespace facelab
