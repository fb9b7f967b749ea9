#pragma once

// Kernel functions, and linear methods in a kernel's feature space.

#include "facelab/memory_needs.h"
#include "facelab/model.h"
#include "facelab/training_set.h"

namespace facelab {

inline constexpr auto kKernel =
    Choice("kernel", "The kernel function: exp(−γ‖x − y‖²), (γ x·y + 1)^degree, or x·y.")
        .among("rbf polynomial linear")
        .by_default("rbf");
inline constexpr auto kGamma = Real("gamma", "The kernel coefficient γ, as an absolute value.")
                                   .above(0)
                                   .derived("from `width`");
inline constexpr auto kWidth =
    Real("width",
         "1 / γ, relative to the mean squared distance between training samples (for `polynomial`, "
         "to their mean squared norm).")
        .above(0)
        .by_default(1)
        .unless("gamma");
inline constexpr auto kDegree =
    Integer("degree", "The degree of the `polynomial` kernel.").between(1, 10).by_default(2);

/// A kernel function whose first argument ranges over the training samples. The linear kernel
/// subtracts the training mean from both arguments, so that a large offset loses no precision.
class Kernel {
 public:
  /// Reads kKernel, kGamma, kWidth and kDegree from `settings`. Declines if γ is derived from
  /// kWidth and all training samples are identical.
  Kernel(const TrainingSet& training, const Settings& settings);

  /// Returns the kernel matrix (sample_count × probe_count) for `probes`
  /// (feature_count × probe_count).
  arma::mat operator()(const arma::mat& probes) const;
  /// Returns the kernel matrix of the samples themselves, at half the cost.
  arma::mat compute_matrix() const;
  /// Whether `probes` are exactly the samples, in their order.
  bool equals_samples(const arma::mat& probes) const;
  /// Returns the same kernel function, restricted to the samples at `indices`.
  Kernel select_samples(const arma::uvec& indices) const;

  /// The samples (feature_count × sample_count), centered unless the kernel is polynomial.
  const arma::mat& samples() const { return *samples_; }

 private:
  /// Converts the `products` of the samples with probes of these squared norms to kernel values.
  arma::mat apply_to_products(arma::mat products, const arma::rowvec& probe_norms) const;

  std::string kind_;
  double gamma_ = 1;
  double degree_;
  arma::vec origin_;
  std::shared_ptr<const arma::mat> samples_;
  std::shared_ptr<const arma::rowvec>
      squared_norms_;  // Shared, since an SVM copies per class pair.
};

/// Fits a linear method in the feature space of the kernel that `settings` describes, and returns
/// the resulting Embedding. `fit` receives the training set in span coordinates of that space (see
/// Span), and must return a Projection. Give `axis_count` if it uses only that many principal axes.
Model fit_with_kernel(const TrainingSet& training, const Settings& settings,
                      const std::function<Model(const TrainingSet&)>& fit,
                      std::optional<Index> axis_count = {});

/// Returns the memory that fit_with_kernel() uses for a method with at most `feature_count` output
/// features. Declines if the kernel matrix is too large for LAPACK.
MemoryNeeds estimate_kernel_memory(const JobSize& size, double feature_count);

/// A Method::needs for kernel methods with at most class_count − 1 output features.
MemoryNeeds estimate_kernel_discriminant_memory(const JobSize& size, const Settings& settings);

}  // namespace facelab
