#include "pipeline/coordinate_map.h"

#include <ranges>

#include "facelab/span.h"

namespace facelab {
namespace {

class FeatureMap final : public CoordinateMap {
 public:
  explicit FeatureMap(const Batch& samples) { storage_ = samples.make_storage(); }

  arma::mat transform(const Batch& probes, const ProbeBatch& /*products*/) const override {
    return probes.view_matrix();
  }

  arma::mat inverse_transform(const arma::mat& vectors) const override { return vectors; }
};

/// Span coordinates from the eigendecomposition of the Gram matrix.
class PrincipalSpanMap final : public CoordinateMap {
 public:
  PrincipalSpanMap(Batch samples, arma::mat gram)
      : samples_(std::move(samples)), span_(std::move(gram)) {
    storage_ = make_dense_storage(span_.compute_training_coordinates(), span_.scatter());
  }

  arma::mat transform(const Batch& /*probes*/, const ProbeBatch& products) const override {
    return span_.transform(products.gram(), products.squared_norms());
  }

  arma::mat inverse_transform(const arma::mat& vectors) const override {
    return samples_.combine(span_.compute_weights(vectors));
  }

  /// For n samples, m probes and k directions, transform() costs n² m, which other models may
  /// share. The dual form costs n k m, and once n² k for the basis as coefficients of the samples.
  /// A basis of principal axes only selects coordinates, and its dual form is known.
  Projector make_projector(const TrainingSet& training, const arma::mat& basis) const override {
    Projector projector = CoordinateMap::make_projector(training, basis);
    const std::optional<arma::span> axes = find_principal_axes(basis);
    if (axes) {
      const auto select = [axes, &mean = training.mean()](const arma::mat& samples) -> arma::mat {
        return samples.rows(*axes).eval().each_col() - mean(*axes);
      };
      projector = {[select, &training] { return select(training.samples()); },
                   [select](const ProbeBatch& probes) { return select(probes.matrix()); }};
    }
    // The last coordinate is no linear combination of the training samples.
    if (4 * basis.n_cols > 3 * span_.scatter().n_elem || !basis.tail_rows(1).is_zero())
      return projector;

    projector.project_probes = [this, &basis, axes, primal = projector.project_probes,
                                dual =
                                    std::make_shared<Lazy<arma::mat>>()](const ProbeBatch& probes) {
      if (!axes && 3 * basis.n_cols > probes.size()) return primal(probes);
      const arma::mat& weights = dual->get(
          [&] { return axes ? span_.compute_axis_weights(*axes) : span_.compute_weights(basis); });
      arma::mat features = inner_products(weights, probes.gram());
      features.each_col() -= weights.t() * span_.mean_products();
      return features;
    };
    return projector;
  }

  /// True if the rank is n − 1, apart from exact duplicates within a class. Otherwise the rank
  /// tolerance has dropped small differences that the Gram matrix still holds.
  bool preserves_gram(const arma::uvec& labels) const override {
    Index rank_deficiency = samples_.size() - 1 - span_.scatter().n_elem;
    if (rank_deficiency == 0) return true;
    const arma::mat gram = samples_.compute_gram(samples_);
    for (Index j = 0; j < gram.n_cols; ++j) {
      const auto is_duplicate = [&](Index i) {
        return labels[i] == labels[j] &&
               std::equal(gram.begin_col(i), gram.end_col(i), gram.begin_col(j));
      };
      if (std::ranges::any_of(std::views::iota(Index{0}, j), is_duplicate) &&
          --rank_deficiency == 0)
        return true;
    }
    return false;
  }

 private:
  /// The consecutive principal axes that `basis` consists of, if it does.
  std::optional<arma::span> find_principal_axes(const arma::mat& basis) const {
    const Index first = basis.col(0).index_max();
    const arma::span axes(first, first + basis.n_cols - 1);
    const bool is_identity = axes.b < span_.scatter().n_elem &&
                             arma::all(basis.rows(axes).eval().diag() == 1) &&
                             arma::accu(basis != 0) == basis.n_cols;
    return is_identity ? std::optional(axes) : std::nullopt;
  }

  Batch samples_;
  Span span_;
};

/// Span coordinates along arbitrary axes, from the Cholesky factorization Rᵀ R of the Gram matrix.
class CholeskySpanMap final : public CoordinateMap {
 public:
  /// Returns R, or nothing unless the samples are clearly linearly independent.
  static std::optional<arma::mat> factorize(const arma::mat& gram) {
    constexpr double kMinRelativePivot = 1e-6;
    arma::mat upper;
    if (!arma::chol(upper, gram) ||
        std::pow(upper.diag().min(), 2) < kMinRelativePivot * gram.diag().max()) {
      return std::nullopt;
    }
    return upper;
  }

  CholeskySpanMap(Batch samples, const arma::mat& upper)
      : samples_(std::move(samples)), lower_(upper.t()) {
    storage_ = make_dense_storage(arma::resize(upper, upper.n_rows + 1, upper.n_cols));
  }

  arma::mat transform(const Batch& /*probes*/, const ProbeBatch& products) const override {
    const arma::mat in_span =
        arma::solve(arma::trimatl(lower_), products.gram(), arma::solve_opts::fast);
    const arma::rowvec squared_distances = products.squared_norms() - squared_norms(in_span);
    return arma::join_cols(in_span,
                           arma::sqrt(arma::clamp(squared_distances, 0, arma::datum::inf)));
  }

  arma::mat inverse_transform(const arma::mat& vectors) const override {
    return samples_.combine(arma::solve(arma::trimatu(lower_.t()), vectors.head_rows(lower_.n_rows),
                                        arma::solve_opts::fast));
  }

 private:
  Batch samples_;
  arma::mat lower_;
};

/// The coordinates of PrincipalSpanMap from explicit axes, where the Gram matrix is inaccurate.
class ExplicitSpanMap final : public CoordinateMap {
 public:
  explicit ExplicitSpanMap(const Batch& samples) {
    const TrainingSet features({[&] { return samples.make_storage(); }}, arma::uvec(samples.size()),
                               samples.format());
    const Components& pca = features.components();
    mean_ = features.mean();

    // Gram-Schmidt needs a second pass to be orthogonal to working precision.
    arma::vec residual = mean_;
    for (int pass = 0; pass < 2; ++pass) residual -= pca.axes * (pca.axes.t() * residual);
    if (arma::norm(residual) <= kTiedDistance * arma::norm(mean_)) residual.zeros();
    axes_ = arma::join_rows(pca.axes, arma::normalise(residual));

    arma::mat coordinates = arma::resize(pca.scores, axes_.n_cols + 1, samples.size());
    coordinates.each_col() += arma::join_cols(axes_.t() * mean_, arma::vec(1));
    coordinates.cols(arma::find(samples.compute_squared_norms() == 0)).zeros();
    storage_ = make_dense_storage(std::move(coordinates), pca.scatter);
  }

  arma::mat transform(const Batch& probes, const ProbeBatch& products) const override {
    const arma::mat deviations = probes.matrix().each_col() - mean_;
    const arma::mat in_span = inner_products(axes_, deviations);
    arma::mat coordinates =
        arma::join_cols(in_span.each_col() + axes_.t() * mean_,
                        arma::sqrt(squared_norms(deviations - axes_ * in_span)));
    coordinates.cols(arma::find(products.squared_norms() == 0)).zeros();
    return coordinates;
  }

  arma::mat inverse_transform(const arma::mat& vectors) const override {
    return axes_ * vectors.head_rows(axes_.n_cols);
  }

 private:
  arma::vec mean_;
  arma::mat axes_;  // feature_count × (rank + 1).
};

}  // namespace

CoordinateMap::Projector CoordinateMap::make_projector(const TrainingSet& training,
                                                       const arma::mat& basis) const {
  return {[&training, &basis] { return training.project(basis); },
          [&basis, mean = arma::vec(basis.t() * training.mean())](const ProbeBatch& probes) {
            arma::mat features = inner_products(basis, probes.matrix());
            features.each_col() -= mean;
            return features;
          }};
}

std::unique_ptr<CoordinateMap> make_feature_map(const Batch& samples) {
  return std::make_unique<FeatureMap>(samples);
}

std::unique_ptr<CoordinateMap> make_span_map(const Batch& samples, bool needs_principal_axes) {
  if (!samples.format().suits_inner_products()) return std::make_unique<ExplicitSpanMap>(samples);
  arma::mat gram = samples.compute_gram(samples);
  if (Span::compute_relative_variance(gram) < Span::kMinAccurateVariance)
    return std::make_unique<ExplicitSpanMap>(samples);
  if (!needs_principal_axes) {
    if (const auto upper = CholeskySpanMap::factorize(gram))
      return std::make_unique<CholeskySpanMap>(samples, *upper);
  }
  return std::make_unique<PrincipalSpanMap>(samples, std::move(gram));
}

bool has_accurate_gram(const Batch& samples) {
  constexpr Index kSubsampleSize = 32;
  if (samples.is_plain_bytes()) return true;
  if (!samples.format().suits_inner_products()) return false;
  const Batch subsample = samples.subsample(kSubsampleSize);
  return Span::compute_relative_variance(subsample.compute_gram(subsample)) >=
         Span::kMinAccurateVariance;
}

}  // namespace facelab
