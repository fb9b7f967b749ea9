#pragma once

// Building blocks of linear discriminant methods.
//
// S_t = S_w + S_b are the total, within-class and between-class scatter matrices (sums, not
// averages) of n training samples in c classes. Directions are columns in PCA coordinates: row j is
// the coefficient of principal axis j, so S_t is diagonal. `rank` is the number of principal axes.
// PrincipalAxes::to_basis() converts directions to the coordinates of the samples.

#include "facelab/memory_needs.h"
#include "facelab/model.h"
#include "facelab/random.h"
#include "facelab/training_set.h"

namespace facelab {

inline constexpr auto kPcaDimensions =
    Integer("pca_dimensions", "The number of leading principal components that the method uses.")
        .at_least(1)
        .among("all")
        .derived("the rank of S_w");

/// Returns the value of kPcaDimensions in `settings`, or the rank of S_w if it is not set. Declines
/// if the value exceeds the rank of S_t, or if it is not set and S_w is zero.
Index get_pca_dimensions(const TrainingSet& training, const Settings& settings);

/// A training set for a method that uses only the leading kPcaDimensions principal components.
/// Where those are few, it holds the samples' scores along them, and the others are never computed.
class PrincipalSubspace {
 public:
  /// Refers to `training`.
  PrincipalSubspace(const TrainingSet& training, const Settings& settings);

  /// The training set to fit the method to.
  const TrainingSet& training() const { return reduced_ ? *reduced_ : full_; }

  /// Converts `model`, a Projection that was fitted to training(), to the original coordinates.
  Model lift_model(Model model) const;

 private:
  const TrainingSet& full_;
  arma::mat axes_;
  std::optional<TrainingSet> reduced_;
};

/// Returns B (component_count × c) such that S_b = B Bᵀ in the leading `component_count` principal
/// components. Column i is the centered mean of class i times the square root of its size.
arma::mat compute_between_class_factor(const TrainingSet& training, Index component_count);

/// Solves S_b w = λ D w with wᵀ D w = 1, where D = diag(`diagonal`) is positive definite, in the
/// leading k = diagonal.n_elem principal components. Returns the at most c − 1 solutions with
/// λ > 0 (k × solution_count), in descending order of λ. Declines if there are none.
Eigen compute_discriminants(const TrainingSet& training, const arma::vec& diagonal);

/// Returns the directions D^(−1/2) V (k × direction_count), where D = diag(`diagonal`) and
/// `whitened` holds orthonormal eigenvectors V of a matrix D^(−1/2) A D^(−1/2).
///
/// LAPACK returns an arbitrary basis for a repeated eigenvalue. To make the result unique, such
/// directions are rotated to be orthogonal after unwhitening too, in ascending order of norm.
arma::mat unwhiten(const Eigen& whitened, const arma::vec& diagonal);

/// Returns wᵀ S_w w for each column w of `directions` (k × direction_count, with k ≤ rank).
arma::rowvec compute_within_class_scatter(const TrainingSet& training, const arma::mat& directions);

inline constexpr auto kRegularization =
    Real("regularization",
         "The ridge ρ that is added to S_w, relative to the mean nonzero eigenvalue of S_w.")
        .at_least(0)
        .by_default(0.01);

/// Solves S_b w = λ (S_w + ρI) w with wᵀ (S_w + ρI) w = 1, where
/// ρ = settings[kRegularization] · tr(S_w) / rank(S_w). Returns the solutions with λ > 0
/// (rank × solution_count). Declines if S_w + ρI is numerically singular.
Eigen compute_regularized_discriminants(const TrainingSet& training, const Settings& settings);

/// Returns the principal axes (rank × axis_count) of the class means after projection onto
/// `subspace` (rank × subspace_dimension, with orthonormal columns). If `weight_by_class_size` is
/// true, they are the eigenvectors of S_b in that subspace; otherwise all classes have equal
/// weight.
Eigen compute_class_mean_axes(const TrainingSet& training, const arma::mat& subspace,
                              bool weight_by_class_size);

/// Returns training.within_null_space() (rank × nullity). Declines if it is empty, that is, if S_w
/// is nonsingular in the span of the centered samples.
const arma::mat& require_null_space(const TrainingSet& training);

/// A Method::fit for null-space LDA: projects onto the eigenvectors of S_b in the null space of
/// S_w. It reads kDimensions from `settings`, and does not use `random`.
Model fit_in_null_space(const TrainingSet& training, const Settings& settings, Random& random);

/// A Method::needs for methods that compute at most c − 1 directions with these functions.
MemoryNeeds estimate_discriminant_memory(const JobSize& size, const Settings& settings);

/// Returns a Projection onto the leading settings[kDimensions] columns of `directions.vectors`
/// (k × direction_count, with k ≤ rank); by default, onto at most c − 1 of them. The model's
/// spectrum is `directions.values`.
Model make_projection_model(const TrainingSet& training, const Eigen& directions,
                            const Settings& settings);

}  // namespace facelab
