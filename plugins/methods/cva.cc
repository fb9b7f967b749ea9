#include <facelab/plugin.h>
#include <facelab/subspaces.h>

using namespace facelab;

namespace {

constexpr auto kVariance =
    Real("variance", "The fraction of each class's variance that is projected out.")
        .between(0, 1)
        .by_default(1);

/// A class's centered samples, and those of their principal axes that are projected out.
struct ClassVariation {
  arma::mat deviations;
  Eigen axes;

  ClassVariation(const TrainingSet& training, Index label, double variance_fraction)
      : deviations(training.samples_at(training.members(label))) {
    deviations.each_col() -= training.class_means().col(label);
    axes = training.decompose(deviations);
    const Index count = count_for_fraction(axes.values, variance_fraction);
    if (count >= training.principal_scatter().n_elem) {
      decline(
          "a class varies in all {} dimensions, so it has no null space. Use fewer training "
          "samples, or a variance below 1",
          count);
    }
    if (count < axes.values.n_elem) axes = axes.leading(count);
  }
};

/// The classes' affine hulls, which are computed on first use.
class LazyHulls {
 public:
  LazyHulls(const TrainingSet& training, double variance_fraction)
      : training_(training), variance_fraction_(variance_fraction) {}

  const ClassSubspaces& get() {
    const std::lock_guard lock(mutex_);
    if (hulls_) return *hulls_;
    std::vector<arma::mat> bases;
    for (Index k = 0; k < training_.classes(); ++k)
      bases.push_back(ClassVariation(training_, k, variance_fraction_).axes.vectors);
    return hulls_.emplace(training_.class_means(), bases);
  }

 private:
  const TrainingSet& training_;
  double variance_fraction_;
  std::mutex mutex_;
  std::optional<ClassSubspaces> hulls_;
};

/// A class's mean m and its axes u are linear combinations of its own samples. So a probe y's
/// inner products with those give its distance: d² = |y|² − 2 m·y + |m|² − Σ (u·y − u·m)².
class DualHull {
 public:
  DualHull(const TrainingSet& training, Index label, double variance_fraction)
      : members_(training.members(label)) {
    const ClassVariation variation(training, label, variance_fraction);
    const arma::vec mean = training.class_means().col(label);
    mean_squared_norm_ = arma::dot(mean, mean);
    if (variation.axes.values.empty()) return;
    weights_ = variation.deviations.t() * variation.axes.vectors;
    weights_.each_row() -= arma::mean(weights_, 0);
    weights_.each_row() /= variation.axes.values.t();
    projected_mean_ = variation.axes.vectors.t() * mean;
  }

  arma::rowvec compute_distances(const arma::mat& gram,
                                 const arma::rowvec& probe_squared_norms) const {
    const arma::mat member_gram = gram.rows(members_);
    arma::rowvec squared_distances =
        probe_squared_norms - 2 * arma::mean(member_gram, 0) + mean_squared_norm_;
    if (!weights_.empty()) {
      const arma::mat projections = weights_.t() * member_gram;
      squared_distances -= squared_norms(projections.each_col() - projected_mean_);
    }
    return arma::sqrt(arma::clamp(squared_distances, 0, arma::datum::inf));
  }

 private:
  arma::uvec members_;
  arma::mat weights_;  // Each axis as coefficients of the members.
  arma::vec projected_mean_;
  double mean_squared_norm_;
};

ScoreFunction make_gram_scorer(const TrainingSet& training, double variance_fraction) {
  const auto hulls = std::make_shared<std::vector<DualHull>>();
  for (Index k = 0; k < training.classes(); ++k)
    hulls->emplace_back(training, k, variance_fraction);
  return [hulls](const ProbeBatch& probes) {
    const arma::mat& gram = probes.gram();
    const arma::rowvec& probe_squared_norms = probes.squared_norms();
    arma::mat distances(hulls->size(), probes.size(), arma::fill::none);
    for (Index k = 0; k < distances.n_rows; ++k)
      distances.row(k) = (*hulls)[k].compute_distances(gram, probe_squared_norms);
    return Scores{convert_distances_to_scores(std::move(distances), probe_squared_norms)};
  };
}

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  const double variance_fraction = settings[kVariance];
  const auto hulls = std::make_shared<LazyHulls>(training, variance_fraction);
  Scorer scorer;
  if (training.has_fast_gram() && training.size() < training.format().features()) {
    scorer.score =
        make_gram_scorer(training, variance_fraction);  // Only the pictures then need `hulls`.
  } else {
    scorer.score = [hulls, &subspaces = hulls->get()](const arma::mat& probes) {
      return subspaces(probes);
    };
  }
  return {.map = std::move(scorer), .pictures = [hulls] {
            return std::vector<Pictures>{{"Common vectors", hulls->get().project_origin()}};
          }};
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  return {.kept = size.of_samples(),
          .working = 2 * size.of_samples() + size.of_probes() +
                     JobSize::matrix(size.samples + 3 * size.classes, size.probes)};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "cva",
          .summary = "The common vector approach: the nearest affine hull",
          .manual =
              "Projects a probe on the null space of each class's scatter, and measures its "
              "distance to the class's common vector there (Gülmezoğlu et al. 1999). "
              "That is its distance to the affine hull of the class's samples.",
          .parameters = {kVariance},
          .role = Method{.fit = fit,
                         .output = Method::Output::kScores,
                         .invariant = always,
                         .needs = estimate_memory},
          .title = "CVA"};
}
