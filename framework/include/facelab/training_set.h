// The labeled samples that a plugin is fitted to, and their statistics.
//
// Notation: n samples x in c classes, each with coordinates() entries. The total scatter is
// S_t = Σ (x − mean)(x − mean)ᵀ, and S_w and S_b are the within-class and between-class scatter.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "facelab/linalg.h"
#include "facelab/sample_storage.h"
#include "facelab/stopwatch.h"

namespace facelab {

/// The principal axes with nonzero variance, by descending variance.
struct PrincipalAxes {
  arma::vec scatter;      ///< The eigenvalues of S_t: rank() × 1.
  arma::mat class_means;  ///< Centered, and along the axes: rank() × c.
  /// coordinate_count × rank(). Empty where the samples' leading coordinates are the axes.
  arma::mat axes;
  Index coordinate_count = 0;

  Index rank() const { return scatter.n_elem; }

  /// Converts `directions` along the k leading axes (k × m) to the samples' coordinates
  /// (coordinate_count × m).
  arma::mat to_basis(const arma::mat& directions) const;
};

struct Components : PrincipalAxes {
  arma::mat scores;  ///< The centered samples along the axes: rank() × n.
};

/// The first k principal components.
struct LeadingComponents {
  arma::vec scatter;     ///< The eigenvalues of S_t, descending: k × 1.
  arma::mat axes;        ///< coordinate_count × k.
  double remainder = 0;  ///< The sum of the other eigenvalues.
};

/// Returns `count`, rounded up to a power of two and to at least 16. Components are computed for
/// such counts only, so a sweep shares few decompositions, and no result depends on the sweep.
Index round_component_count(Index count);

/// Whether `count` leading eigenpairs of a matrix of this `order` cost less by themselves than all.
bool prefers_truncation(Index count, Index order);

/// Returns Vᵀ X for some fixed vectors V, where X holds the samples `indices`. Thread-safe.
using SampleProducts = std::function<arma::mat(const arma::uvec& indices)>;

class Pca;
class TruncatedPca;

/// Statistics are computed on first use, and shared by all plugins and threads. A training set
/// outlives every model that is fitted to it, so a model may refer to it.
class TrainingSet {
 public:
  /// How the host supplies the values.
  struct Source {
    /// Called at most once, when the values are first needed.
    std::function<std::shared_ptr<const SampleStorage>()> load_storage;
    /// The samples' squared norms, given only if has_fast_gram() is to hold.
    std::function<arma::rowvec()> compute_squared_norms{};
    /// For each label; may be empty.
    std::vector<std::string> class_names{};
    /// Returns the samples' Gram matrix. Given if that is faster than computing it from doubles.
    std::function<arma::mat()> compute_gram{};
  };

  /// `samples` is coordinate_count × n. `labels` has n values from 0 to c − 1, each of which
  /// occurs. See SampleStorage::get_principal_scatter() for `principal_scatter`.
  TrainingSet(arma::mat samples, arma::uvec labels, Format format,
              arma::vec principal_scatter = {});
  TrainingSet(Source source, arma::uvec labels, Format format);

  // Labels.

  Index size() const { return labels_.n_elem; }
  Index classes() const { return members_.size(); }

  /// Each sample's class, from 0 to classes() − 1. The classes that occur are numbered in the
  /// natural order of their names, so the numbering does not depend on the order of the samples.
  const arma::uvec& labels() const { return labels_; }

  /// The dataset's name for class `label`, or `label` in decimal if there are no names.
  std::string class_name(Index label) const;

  /// The indices of the samples of class `label`, ascending.
  const arma::uvec& members(Index label) const { return members_[label]; }
  const arma::vec& class_sizes() const { return class_sizes_; }

  // Values.

  /// coordinates() × n: the features or, for a plugin that is `invariant`, span coordinates. 8-bit
  /// images are converted to doubles only if this or components() is called.
  const arma::mat& samples() const { return storage().matrix(); }

  /// samples().cols(indices), without the memory of the whole.
  arma::mat samples_at(const arma::uvec& indices) const { return storage().copy_columns(indices); }

  /// samples().n_rows.
  Index coordinates() const { return storage().row_count(); }

  /// The true number of features, the image shape and the range of values.
  const Format& format() const { return format_; }

  /// ‖x‖² for each sample x.
  const arma::rowvec& squared_norms() const;

  /// Whether ProbeBatch::gram() comes straight from the stored samples, and distances from it are
  /// as accurate as from samples(). A scorer that reads only it and the squared norms then saves
  /// all conversions of coordinates.
  bool has_fast_gram() const { return source_.compute_squared_norms != nullptr; }

  // Moments.

  const arma::vec& mean() const;

  /// The standard deviation of each coordinate, with divisor n.
  const arma::vec& standard_deviations() const;

  /// coordinates() × c.
  const arma::mat& class_means() const;

  /// The trace of S_w.
  double within_trace() const;

  /// The mean of each class's columns of `columns` (k × n): k × c.
  arma::mat mean_by_class(const arma::mat& columns) const;

  /// `columns` (k × n), each minus the mean of its class.
  arma::mat within_class(const arma::mat& columns) const;

  // Products.

  /// basisᵀ (X − mean), for a `basis` of coordinates() × k: k × n.
  arma::mat project(const arma::mat& basis) const;

  /// For products of `vectors` (coordinates() × k) with a few hundred samples at a time. The result
  /// refers to `vectors`.
  SampleProducts products_with(const arma::mat& vectors) const;

  // Decompositions.

  /// These four decline if all the samples are equal. With n > coordinates(), each costs much less
  /// than the one before it.
  const Components& components() const;
  const PrincipalAxes& principal_axes() const;
  arma::mat leading_axes(Index count) const;   ///< coordinates() × count.
  const arma::vec& principal_scatter() const;  ///< The nonzero eigenvalues of S_t, descending.

  /// More than `count` leading components, to full precision, without computing the rest. Returns
  /// null if that saves nothing, or if their eigenvalues are tied or tiny: use the functions above.
  const LeadingComponents* find_leading_components(Index count) const;

  /// directionsᵀ components().scores, for `directions` along the k leading axes (k × m): m × n.
  arma::mat scores_along(const arma::mat& directions) const;

  /// An orthonormal basis, along the principal axes, of the null space of S_w inside the range of
  /// S_t: the directions in which the samples vary but no class does.
  const arma::mat& within_null_space() const;

  /// The rank of S_w.
  Index within_rank() const;

  /// The nonzero eigenpairs of D Dᵀ, for `differences` D between samples (coordinates() × k). Rank
  /// is relative to the total variance, and features of very different scales keep their precision.
  Eigen decompose(const arma::mat& differences) const;

 private:
  const SampleStorage& storage() const { return *storage_.get(source_.load_storage); }
  const Pca& pca() const;

  Source source_;
  arma::uvec labels_;
  Format format_;
  std::vector<arma::uvec> members_;
  arma::vec class_sizes_;
  Lazy<std::shared_ptr<const SampleStorage>> storage_;
  Lazy<arma::rowvec> squared_norms_;
  Lazy<arma::vec> mean_;
  Lazy<arma::vec> standard_deviations_;
  Lazy<arma::mat> class_means_;
  Lazy<std::shared_ptr<const Pca>> pca_;
  Lazy<std::shared_ptr<const TruncatedPca>> truncated_pca_;
  Lazy<arma::mat> within_null_space_;
};

}  // namespace facelab
