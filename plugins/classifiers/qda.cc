#include <facelab/parallel.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kShrinkage =
    Real("regularization", "The shrinkage r in the class covariance (1 − r) S_i + r σ² I.")
        .between(0, 1)
        .by_default(0.01);

/// A normal density with `variances` along the orthonormal `axes` (feature_count × axis_count), and
/// `residual_variance` in all other directions. `log_constant` includes the class prior.
struct ClassDensity {
  arma::vec mean;
  arma::mat axes;
  arma::vec variances;
  double residual_variance;
  double log_constant;

  arma::rowvec compute_log_joint(const arma::mat& probes) const {
    const arma::mat deviations = probes.each_col() - mean;
    const arma::mat squared_projections = arma::square(inner_products(axes, deviations));
    arma::rowvec squared_mahalanobis = (1 / variances).t() * squared_projections;
    if (residual_variance > 0)
      squared_mahalanobis +=
          (squared_norms(deviations) - arma::sum(squared_projections, 0)) / residual_variance;
    return log_constant - squared_mahalanobis / 2;
  }
};

/// Returns log(p / (1 − p)) for each posterior p, from `log_joints` (class_count × probe_count): a
/// class's log joint probability minus the log-sum-exp over the other classes. Each sum is scaled
/// by its largest term, so that no posterior rounds to 0 or 1.
arma::mat compute_log_odds(const arma::mat& log_joints) {
  arma::mat odds(arma::size(log_joints), arma::fill::none);
  arma::vec terms(odds.n_rows);
  for (Index j = 0; j < odds.n_cols; ++j) {
    const std::span<const double> log_joint(log_joints.colptr(j), odds.n_rows);
    const Index best_label = std::ranges::max_element(log_joint) - log_joint.begin();
    double second_best = -arma::datum::inf;
    for (Index k = 0; k < log_joint.size(); ++k)
      second_best = k == best_label ? second_best : std::max(second_best, log_joint[k]);
    double term_sum = 0;  // Over all classes but the best, relative to the second best.
    for (Index k = 0; k < log_joint.size(); ++k)
      term_sum += terms[k] = k == best_label ? 0 : std::exp(log_joint[k] - second_best);
    const double second_over_best = std::exp(second_best - log_joint[best_label]);
    for (Index k = 0; k < log_joint.size(); ++k) {
      odds.at(k, j) = k == best_label ? log_joint[k] - second_best - std::log(term_sum)
                                      : log_joint[k] - log_joint[best_label] -
                                            std::log(1 + (term_sum - terms[k]) * second_over_best);
    }
  }
  return odds;
}

Scorer fit(const TrainingSet& gallery, const Settings& settings, Random& /*random*/) {
  const double r = settings[kShrinkage];
  const Index feature_count = gallery.format().features();
  const double within_trace = gallery.within_trace();
  if (within_trace <=
      kRankTolerance * arma::dot(gallery.standard_deviations(), gallery.standard_deviations())) {
    decline("every class is a single point, so it has no covariance; use nearest-mean");
  }
  const double residual_variance =
      r * within_trace / static_cast<double>((gallery.size() - gallery.classes()) * feature_count);

  std::vector<ClassDensity> densities(gallery.classes());
  parallel_for(gallery.classes(), [&](Index k) {
    const double class_size = gallery.class_sizes()[k];
    arma::mat deviations = gallery.samples_at(gallery.members(k));
    deviations.each_col() -= gallery.class_means().col(k);
    const Eigen eigenpairs = gallery.decompose(deviations);
    const Index nullity = feature_count - eigenpairs.values.n_elem;
    if (nullity > 0 && r == 0)
      decline("a class's covariance is singular; use a regularization above 0");
    const arma::vec variances =
        (1 - r) * eigenpairs.values / std::max(class_size - 1, 1.0) + residual_variance;
    const double log_determinant =
        arma::accu(arma::log(variances)) +
        (nullity > 0 ? static_cast<double>(nullity) * std::log(residual_variance) : 0);
    densities[k] = {gallery.class_means().col(k), eigenpairs.vectors, variances,
                    nullity > 0 ? residual_variance : 0,
                    std::log(class_size) - log_determinant / 2};
  });
  const auto model = std::make_shared<const std::vector<ClassDensity>>(std::move(densities));
  const auto score_block = [model](const arma::mat& probes) {
    arma::mat log_joints(model->size(), probes.n_cols);
    for (Index k = 0; k < log_joints.n_rows; ++k)
      log_joints.row(k) = (*model)[k].compute_log_joint(probes);
    return compute_log_odds(log_joints);
  };
  constexpr Index kBatchSize = 128;
  const auto score = [score_block, class_count = gallery.classes()](const arma::mat& probes) {
    return map_blocks(probes, kBatchSize, class_count, score_block);
  };
  return {.score = score, .gives_distances = false};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  const double axis_count = std::min(size.samples, size.classes * size.coordinates);
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = 2 * JobSize::matrix(size.coordinates, axis_count + size.classes),
          .working = 3 * size.of_probes() + 3 * JobSize::matrix(size.classes, size.probes) +
                     4 * std::min(size.threads, size.classes) *
                         JobSize::matrix(size.coordinates, size.largest_class)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "qda",
          .summary = "Regularized quadratic discriminant analysis",
          .manual =
              "Fits a normal distribution to each class i, with covariance (1 − r) S_i + r σ² I. "
              "S_i is the sample covariance, with divisor n_i − 1, and σ² is the pooled "
              "within-class variance, averaged over the features. The priors are the class "
              "proportions, and a class's score is the log odds of its posterior probability.",
          .parameters = {kShrinkage},
          .role = Classifier{.fit = fit, .invariant = always, .needs = estimate_memory},
          .title = "QDA"};
}
