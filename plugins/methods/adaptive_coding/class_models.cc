#include "class_models.h"

namespace adaptive_coding {
namespace {

constexpr float kPooledWeight = 0.5F;
constexpr double kUnexplainedFraction = 0.3;  // Relative to the within-class variance.

/// Returns up to `max_count` principal axes of `deviations` (pixel_count × sample_count), each
/// scaled by its standard deviation.
arma::mat compute_scaled_axes(const TrainingSet& training, const arma::mat& deviations,
                              Index max_count) {
  const Eigen eigenpairs = training.decompose(deviations);
  const Eigen leading = eigenpairs.leading(std::min(max_count, eigenpairs.values.n_elem));
  return leading.vectors.each_row() %
         arma::sqrt(leading.values.t() / static_cast<double>(deviations.n_cols));
}

/// Returns one block with the pooled axes, and then one per class with its mean and axes.
std::vector<arma::mat> compute_basis_blocks(const TrainingSet& training) {
  const arma::mat deviations = training.within_class(training.samples());
  std::vector<arma::mat> blocks = {
      compute_scaled_axes(training, deviations, ClassModels::kMaxPooledAxisCount)};
  for (Index k = 0; k < training.classes(); ++k) {
    blocks.emplace_back(
        arma::join_rows(training.class_means().col(k),
                        compute_scaled_axes(training, deviations.cols(training.members(k)),
                                            ClassModels::kMaxClassAxisCount)));
  }
  return blocks;
}

std::vector<Index> compute_block_ends(const std::vector<arma::mat>& blocks) {
  std::vector<Index> ends;
  for (const arma::mat& block : blocks)
    ends.push_back(block.n_cols + (ends.empty() ? 0 : ends.back()));
  return ends;
}

arma::mat concatenate_columns(const std::vector<arma::mat>& blocks) {
  arma::mat concatenated(blocks[0].n_rows, compute_block_ends(blocks).back());
  double* output = concatenated.memptr();
  for (const arma::mat& block : blocks) output = std::ranges::copy(block, output).out;
  return concatenated;
}

/// Returns the lower Cholesky factor of I + `gram`. `gram` derives from a single-precision Gram
/// matrix with the diagonal `rounded_diagonal`; a proportional jitter compensates for its rounding.
arma::mat compute_cholesky_factor(arma::mat gram, const arma::vec& rounded_diagonal) {
  gram.diag() += 1 + 1e-5 * rounded_diagonal;
  return arma::chol(arma::symmatu(gram), "lower");
}

arma::mat convert_to_double(const arma::fmat& values) {
  return arma::conv_to<arma::mat>::from(values);
}

arma::mat solve_lower_triangular(const arma::mat& factor, const arma::mat& values) {
  return values.empty() ? values
                        : arma::solve(arma::trimatl(factor), values, arma::solve_opts::fast);
}

/// Solves L Lᵀ x = `right_side`, where L is the lower triangular `factor`.
arma::vec solve_cholesky(const arma::mat& factor, const arma::vec& right_side) {
  return arma::solve(arma::trimatu(factor.t()), solve_lower_triangular(factor, right_side),
                     arma::solve_opts::fast);
}

}  // namespace

ClassModels::ClassModels(const TrainingSet& training, double intensity_scale)
    : ClassModels(training, intensity_scale, compute_basis_blocks(training)) {}

ClassModels::ClassModels(const TrainingSet& training, double intensity_scale,
                         const std::vector<arma::mat>& blocks)
    : class_offsets_(compute_block_ends(blocks)),
      model_error_variance_(
          static_cast<float>(kUnexplainedFraction * training.within_trace() /
                             (intensity_scale * intensity_scale *
                              static_cast<double>(training.size() * training.coordinates())))),
      blur_stack_(concatenate_columns(blocks) / intensity_scale, training.format()) {}

arma::fvec ClassModels::compute_sqrt_weights(const ProbeFit& fit) const {
  const arma::fvec& weights = fit.noise.weights();
  return arma::sqrt(weights / (fit.redundancy * (1 + model_error_variance_ * weights /
                                                         (fit.noise.inlier_posteriors() + 1e-9F))));
}

arma::fvec ClassModels::reconstruct_face(const ProbeFit& fit, Index label) const {
  const arma::fvec sqrt_weights = compute_sqrt_weights(fit);
  arma::fmat rendered(blur_stack_.size(), sqrt_weights.n_elem, arma::fill::none);
  blur_stack_.render(fit.transform, sqrt_weights, rendered);
  arma::fvec prior_sigmas(blur_stack_.size());
  prior_sigmas.head(class_offsets_[0]).fill(kPooledWeight);
  prior_sigmas.subvec(class_offsets_[label], class_offsets_[label + 1] - 1).ones();
  prior_sigmas[class_offsets_[label]] = 0;
  const arma::uvec active_indices = arma::find(prior_sigmas);
  const arma::fmat axes =
      rendered.rows(active_indices).eval().each_col() % prior_sigmas(active_indices);
  const arma::mat gram = convert_to_double(axes * axes.t());
  const arma::mat factor = compute_cholesky_factor(gram, gram.diag());
  const arma::vec right_side = convert_to_double(
      axes * (sqrt_weights % fit.noise.targets() - rendered.row(class_offsets_[label]).t()));
  arma::fvec coefficients(blur_stack_.size());
  if (!active_indices.empty())
    coefficients(active_indices) =
        prior_sigmas(active_indices) %
        arma::conv_to<arma::fvec>::from(solve_cholesky(factor, right_side));
  coefficients[class_offsets_[label]] = 1;
  return blur_stack_.render(Transform(), coefficients);
}

// After the pixels are scaled to unit noise variance, a class has the covariance I + N Nᵀ + A Aᵀ,
// where N holds the shared directions and A the class's axes. The Woodbury identity eliminates N
// once, and then each A.
arma::vec ClassModels::compute_log_likelihoods(const ProbeFit& fit,
                                               const arma::fmat& jacobian) const {
  const arma::fvec sqrt_weights = compute_sqrt_weights(fit);
  arma::fmat rendered(blur_stack_.size(), sqrt_weights.n_elem, arma::fill::none);
  blur_stack_.render(fit.transform, sqrt_weights, rendered);
  arma::fmat images = rendered.t();
  const arma::fvec target = sqrt_weights % fit.noise.targets();
  const Index class_count = class_offsets_.size() - 1;
  for (Index k = 0; k < class_count; ++k) images.col(class_offsets_[k]) -= target;

  arma::fmat transform_directions = jacobian.t();
  transform_directions.each_col() %= sqrt_weights;
  transform_directions.each_row() %= fit.transform_prior_sigmas.t();
  const arma::fmat shared =
      arma::join_rows(kPooledWeight * images.head_cols(class_offsets_[0]), transform_directions);
  const arma::mat shared_gram = convert_to_double(shared.t() * shared);
  const arma::mat shared_projections =
      solve_lower_triangular(compute_cholesky_factor(shared_gram, shared_gram.diag()),
                             convert_to_double(shared.t() * images));

  arma::vec result(class_count);
  for (Index k = 0; k < class_count; ++k) {
    const Index basis_count = class_offsets_[k + 1] - class_offsets_[k];
    const arma::fmat class_basis(images.colptr(class_offsets_[k]), images.n_rows, basis_count,
                                 false, true);
    const arma::mat gram = convert_to_double(class_basis.t() * class_basis);
    const arma::mat schur_complement = gram - inner_products(shared_projections.cols(
                                                  class_offsets_[k], class_offsets_[k + 1] - 1));
    result[k] = -schur_complement(0, 0) / 2;
    if (basis_count == 1) continue;
    const arma::mat factor =
        compute_cholesky_factor(schur_complement.submat(1, 1, basis_count - 1, basis_count - 1),
                                arma::vec(gram.diag()).tail(basis_count - 1));
    result[k] += squared_norms(solve_lower_triangular(
                     factor, schur_complement.col(0).tail(basis_count - 1)))[0] /
                     2 -
                 arma::accu(arma::log(factor.diag()));
  }
  return result;
}

arma::vec ClassModels::compute_refitted_log_likelihoods(const ProbeFit& fit) const {
  constexpr int kIterationCount = 12;
  constexpr double kAxisPriorSigma = 2;
  constexpr double kGainPriorSigma = 0.2;
  struct ClassFit {
    Index label;
    NoiseModel noise;
  };
  const Index pixel_count = fit.fitted.n_elem;
  arma::fmat rendered(blur_stack_.size(), pixel_count, arma::fill::none);
  blur_stack_.render(fit.transform, arma::ones<arma::fvec>(pixel_count), rendered);
  const arma::fmat images = rendered.t();
  std::vector<ClassFit> class_fits;
  for (Index k = 0; k + 1 < class_offsets_.size(); ++k) class_fits.push_back({k, fit.noise});
  arma::vec result(class_fits.size());
  arma::fmat weighted;
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    for (ClassFit& class_fit : class_fits) {
      const Index basis_count =
          class_offsets_[class_fit.label + 1] - class_offsets_[class_fit.label];
      const arma::fmat class_basis(
          const_cast<float*>(images.colptr(class_offsets_[class_fit.label])), pixel_count,
          basis_count, false, true);
      weighted = class_basis.each_col() % class_fit.noise.weights();
      arma::vec prior_sigmas(basis_count, arma::fill::value(kAxisPriorSigma));
      prior_sigmas[0] = kGainPriorSigma;
      const arma::mat gram = convert_to_double(weighted.t() * class_basis) %
                             (prior_sigmas * prior_sigmas.t()) / fit.redundancy;
      const arma::vec right_side =
          convert_to_double(weighted.t() * (class_fit.noise.targets() - class_basis.col(0))) %
          prior_sigmas / fit.redundancy;
      const arma::mat factor = compute_cholesky_factor(gram, gram.diag());
      const arma::vec coefficients = solve_cholesky(factor, right_side);
      const arma::fvec fitted = class_basis.col(0) + class_basis * arma::conv_to<arma::fvec>::from(
                                                                       coefficients % prior_sigmas);
      class_fit.noise.update_posteriors(fitted);
      class_fit.noise.update_scale();
      class_fit.noise.update_posteriors(fitted);
      result[class_fit.label] = class_fit.noise.compute_log_likelihood() / fit.redundancy -
                                arma::dot(coefficients, coefficients) / 2 -
                                arma::accu(arma::log(factor.diag()));
    }
    // Successive halving: every third iteration, the less likely half of the classes stop, and keep
    // their current likelihood. At least four classes continue.
    if (iteration % 3 != 2) continue;
    std::ranges::sort(class_fits, std::greater(),
                      [&](const ClassFit& class_fit) { return result[class_fit.label]; });
    class_fits.erase(class_fits.begin() + std::max<long>(std::min<long>(4, std::ssize(class_fits)),
                                                         std::ssize(class_fits) / 2),
                     class_fits.end());
  }
  return result;
}

}  // namespace adaptive_coding
