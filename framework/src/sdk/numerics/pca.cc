// A training set's decompositions.

#include "facelab/discriminant.h"
#include "facelab/error.h"
#include "facelab/training_set.h"

namespace facelab {

/// The principal component analysis of a training set. TrainingSet documents the functions.
class Pca {
 public:
  virtual ~Pca() = default;

  virtual const arma::vec& principal_scatter() const = 0;
  virtual arma::mat leading_axes(Index count) const = 0;
  virtual const PrincipalAxes& principal_axes() const = 0;
  virtual const Components& components() const = 0;

  virtual arma::mat scores_along(const arma::mat& directions) const {
    const arma::mat& scores = components().scores;
    return inner_products(arma::resize(directions, scores.n_rows, directions.n_cols), scores);
  }
};

namespace {

constexpr const char* kAllSamplesEqual = "all the training samples are the same";

/// Whether the features' scales are close enough for their products to keep their precision.
bool has_similar_scales(const TrainingSet& training) {
  constexpr double kMaxScaleRatio = 100;
  if (training.format().suits_inner_products()) return true;
  const arma::vec scales = arma::nonzeros(training.standard_deviations());
  return scales.empty() || scales.max() < kMaxScaleRatio * scales.min();
}

/// For more samples than coordinates: from the scatter matrix, with no second copy of the samples.
/// Eigenvectors and scores are computed only as far as they are requested.
class ScatterMatrixPca final : public Pca {
 public:
  ScatterMatrixPca(const TrainingSet& training, const SampleStorage& storage)
      : training_(training), storage_(storage), scatter_(storage.compute_scatter(training.mean())) {
    const arma::vec values = scatter_.values();
    const Index rank = rank_of(values, arma::accu(values) / static_cast<double>(training.size()));
    if (rank == 0) decline("{}", kAllSamplesEqual);
    eigenvalues_ = values.head(rank);
  }

  const arma::vec& principal_scatter() const override { return eigenvalues_; }
  arma::mat leading_axes(Index count) const override { return scatter_.leading_vectors(count); }

  const PrincipalAxes& principal_axes() const override {
    return axes_.get([this] {
      arma::mat axes = leading_axes(eigenvalues_.n_elem);
      arma::mat means = inner_products(axes, training_.class_means().each_col() - training_.mean());
      return PrincipalAxes{eigenvalues_, std::move(means), std::move(axes), storage_.row_count()};
    });
  }

  const Components& components() const override {
    return components_.get([this] {
      const PrincipalAxes& principal = principal_axes();
      const arma::vec& mean = training_.mean();
      const auto project_block = [&](Index /*first*/, const arma::mat& block) -> arma::mat {
        return principal.axes.t() * (block.each_col() - mean);
      };
      return Components{principal, storage_.map_blocks(principal.rank(), project_block)};
    });
  }

  arma::mat scores_along(const arma::mat& directions) const override {
    // Small integers are near enough to zero to be centered after they are projected.
    return storage_.is_integer() ? training_.project(principal_axes().to_basis(directions))
                                 : Pca::scores_along(directions);
  }

 private:
  const TrainingSet& training_;
  const SampleStorage& storage_;
  Tridiagonal scatter_;
  arma::vec eigenvalues_;
  Lazy<PrincipalAxes> axes_;
  Lazy<Components> components_;
};

/// Holds all the components.
class FullPca final : public Pca {
 public:
  /// If `known_scatter` is not empty, the samples' leading coordinates are the principal axes.
  FullPca(const TrainingSet& training, arma::vec known_scatter) {
    pca_.coordinate_count = training.coordinates();
    if (!known_scatter.empty()) {
      pca_.scatter = std::move(known_scatter);
      pca_.scores = training.samples().head_rows(pca_.rank());
      pca_.scores.each_col() -= training.mean().head(pca_.rank());
    } else {
      const arma::mat deviations = training.samples().each_col() - training.mean();
      Eigen principal = training.decompose(deviations);
      if (principal.values.empty()) decline("{}", kAllSamplesEqual);
      pca_.scatter = std::move(principal.values);
      pca_.axes = std::move(principal.vectors);
      // The signs are fixed on the scores, which are the same in any coordinates.
      arma::mat transposed_scores = inner_products(deviations, pca_.axes);
      pca_.axes.each_row() %= fix_signs(transposed_scores);
      pca_.scores = transposed_scores.t();
    }
    pca_.class_means = training.mean_by_class(pca_.scores);
  }

  const arma::vec& principal_scatter() const override { return pca_.scatter; }
  const PrincipalAxes& principal_axes() const override { return pca_; }
  const Components& components() const override { return pca_; }

  arma::mat leading_axes(Index count) const override {
    if (pca_.axes.empty()) return arma::eye(pca_.coordinate_count, count);
    return pca_.axes.head_cols(count);
  }

 private:
  Components pca_;
};

}  // namespace

arma::mat PrincipalAxes::to_basis(const arma::mat& directions) const {
  if (axes.empty()) return arma::resize(directions, coordinate_count, directions.n_cols);
  return axes.head_cols(directions.n_rows) * directions;
}

const Pca& TrainingSet::pca() const {
  return *pca_.get([this]() -> std::shared_ptr<const Pca> {
    arma::vec known_scatter = storage().get_principal_scatter();
    if (known_scatter.empty() && size() > coordinates() && has_similar_scales(*this))
      return std::make_shared<ScatterMatrixPca>(*this, storage());
    return std::make_shared<FullPca>(*this, std::move(known_scatter));
  });
}

const Components& TrainingSet::components() const { return pca().components(); }
const PrincipalAxes& TrainingSet::principal_axes() const { return pca().principal_axes(); }
arma::mat TrainingSet::leading_axes(Index count) const { return pca().leading_axes(count); }
const arma::vec& TrainingSet::principal_scatter() const { return pca().principal_scatter(); }

arma::mat TrainingSet::scores_along(const arma::mat& directions) const {
  return pca().scores_along(directions);
}

Eigen TrainingSet::decompose(const arma::mat& differences) const {
  const arma::vec& scales = standard_deviations();
  const arma::uvec nonconstant = arma::find(scales);
  if (nonconstant.empty()) return {{}, arma::mat(differences.n_rows, 0)};
  if (has_similar_scales(*this)) return eigen_of_outer(differences, arma::dot(scales, scales));

  // Products would square the ratio of the scales. So the rank is found on standardized features,
  // and the eigenpairs by an SVD.
  arma::mat standardized = differences.rows(nonconstant);
  standardized.each_col() /= scales(nonconstant);
  const Index rank = eigen_of_outer(standardized, 1).values.n_elem;
  Eigen result;
  arma::mat unused;
  if (!arma::svd_econ(result.vectors, result.values, unused, differences, "left")) {
    decline("the values are too large for an SVD in double precision; rescale them");
  }
  result.values = arma::square(result.values);
  fix_signs(result.vectors);
  return result.leading(rank);
}

const arma::mat& TrainingSet::within_null_space() const {
  return within_null_space_.get([this] {
    const PrincipalAxes& principal = principal_axes();
    // S_w w = 0 implies S_t w = S_b w, so the null space lies in the range of S_t⁻¹ S_b. With
    // affinely independent samples it is all of that range.
    if (principal.rank() == size() - 1) {
      arma::mat range = principal.class_means.head_cols(classes() - 1);
      range.each_col() /= principal.scatter;
      return orthonormalize(range);
    }
    const arma::vec singular_values = arma::sqrt(principal.scatter);
    const arma::mat between = compute_between_class_factor(*this, principal.rank());
    arma::mat range = eigen_of_outer(between.each_col() / singular_values, 1).vectors;
    range.each_col() /= singular_values;
    const arma::mat residuals = within_class(scores_along(range));
    const Eigen within = eigen(residuals * residuals.t());
    const Index nullity = within.values.n_elem - rank_of(within.values, 1);
    return orthonormalize(range * within.vectors.tail_cols(nullity));
  });
}

Index TrainingSet::within_rank() const {
  const Index rank = principal_scatter().n_elem;
  return rank == size() - 1 ? size() - classes() : rank - within_null_space().n_cols;
}

}  // namespace facelab
