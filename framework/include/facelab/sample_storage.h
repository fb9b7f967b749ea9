#pragma once

#include <memory>

#include "facelab/matrix.h"

namespace facelab {

/// The values X of a TrainingSet (row_count() × column_count(), a column for each sample), however
/// they are stored. The host implements it for subsets of a dataset, which are not copied.
/// Thread-safe.
class SampleStorage {
 public:
  using BlockFunction = std::function<arma::mat(Index first, const arma::mat& block)>;

  virtual ~SampleStorage() = default;

  virtual Index row_count() const = 0;
  virtual Index column_count() const = 0;

  /// Whether the values are small integers, whose sums are exact and whose squares cannot
  /// underflow.
  virtual bool is_integer() const { return false; }

  /// All of X as doubles.
  virtual const arma::mat& matrix() const = 0;

  /// A copy of the columns `indices`.
  virtual arma::mat copy_columns(const arma::uvec& indices) const = 0;

  /// Columns `first` to `first + count - 1`. The result may alias the storage: do not write to it.
  virtual arma::mat view_columns(Index first, Index count) const = 0;

  /// The sum of the columns `indices`.
  virtual arma::vec compute_sum(const arma::uvec& indices) const = 0;

  /// The mean of all columns. A constant row gives exactly its value.
  virtual arma::vec compute_mean() const;

  /// Σ (x − mean)(x − mean)ᵀ over all columns x, where `mean` is their mean.
  virtual arma::mat compute_scatter(const arma::vec& mean) const;

  /// Where the leading rows are the samples' principal axes already, the scatter along each of
  /// them; otherwise empty.
  virtual arma::vec get_principal_scatter() const { return {}; }

  /// Returns function(first, block) for consecutive blocks of columns, side by side. Each result
  /// has `output_row_count` rows. Runs on idle threads.
  arma::mat map_blocks(Index output_row_count, const BlockFunction& function) const;

  /// Returns the sum of function(first, block) over the same blocks, in an order that does not
  /// depend on the thread count. Each result is row_count() × `output_column_count`.
  arma::mat sum_blocks(const BlockFunction& function, Index output_column_count = 1) const;
};

/// Storage as doubles. See SampleStorage::get_principal_scatter() for `principal_scatter`.
std::shared_ptr<const SampleStorage> make_dense_storage(arma::mat samples,
                                                        arma::vec principal_scatter = {});

}  // namespace facelab
