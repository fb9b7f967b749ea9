#pragma once

#include <memory>
#include <vector>

#include "data/samples/samples.h"
#include "facelab/plugin.h"

namespace facelab {

/// An immutable view of some Samples, each with an optional gain and offset, and an optional cache
/// of their Gram matrix. Copies and subsets share the values and the cache.
class Batch {
 public:
  /// All of `samples`, in order.
  explicit Batch(std::shared_ptr<const Samples> samples);

  /// `values` is format.features() × sample_count.
  Batch(const Format& format, arma::mat values);

  /// Copies the samples of `batches`, which have the same feature count, to new storage.
  static Batch concatenate(const std::vector<Batch>& batches);

  Index size() const { return indices().n_elem; }
  Format format() const;

  /// Whether the values are stored as bytes, possibly with a gain and an offset.
  bool is_bytes() const { return samples_->is_bytes(); }
  bool is_plain_bytes() const { return is_bytes() && gains_.empty(); }

  /// The samples at `positions`, which index this batch.
  Batch subset(const arma::uvec& positions) const;
  Batch slice(Index first, Index count) const { return subset(make_index_range(first, count)); }

  /// Up to `max_count` evenly spaced samples.
  Batch subsample(Index max_count) const;

  /// Applies to each sample the map that `get_rescaling` returns for its moments. Bytes are not
  /// rewritten; the gain and the offset are stored separately.
  Batch rescale(const std::function<Rescaling(const Moments&)>& get_rescaling) const;

  /// New samples, from calling transform(bytes, position) on a copy of each. Requires plain bytes.
  Batch map_bytes(
      const std::function<void(std::span<std::uint8_t>, Index position)>& transform) const;

  /// As matrix(), without conversion. Requires plain bytes.
  arma::Mat<std::uint8_t> copy_bytes() const;

  /// The same samples with their Gram matrix cached, for compute_gram() among their subsets.
  Batch with_gram_cache() const;

  Image image(Index position) const;

  /// The values X: format().features() × size().
  arma::mat matrix() const;

  /// matrix(), sharing the stored values' memory where possible. This batch must outlive it.
  arma::mat view_matrix() const;

  /// The values for a TrainingSet. They are copied only if they are rescaled.
  std::shared_ptr<const SampleStorage> make_storage() const;

  /// Returns mapping(X), which has `row_count` rows, without the memory of X.
  arma::mat map_blocks(Index row_count, const Mapping& mapping) const;

  /// X · `weights`, for `weights` of size() × k, without the memory of X.
  arma::mat combine(const arma::mat& weights) const;

  arma::vec compute_mean() const;

  /// Xᵀ Y, for the values Y of `other`: size() × other.size(). Exact for plain bytes.
  arma::mat compute_gram(const Batch& other) const;

  arma::rowvec compute_squared_norms() const;

 private:
  struct GramCache {
    arma::mat gram;
    arma::vec squared_norms;  // Not gram.diag(), whose sums are in another order.
  };
  using SharedIndices = std::shared_ptr<const arma::uvec>;

  Batch(std::shared_ptr<const Samples> samples, SharedIndices indices);
  const arma::uvec& indices() const { return *indices_; }

  /// Whether this is all of `samples_`, in order.
  bool is_complete() const;

  /// Features `first` to `first + count - 1`, before the gain and the offset: count × size().
  arma::mat copy_stored_rows(Index first, Index count) const;

  /// The mean of each sample's bytes.
  arma::vec compute_stored_means() const;

  /// Converts `gram` from the stored bytes of both batches to their rescaled values.
  void rescale_gram(const Batch& other, arma::mat& gram) const;

  std::shared_ptr<const Samples> samples_;
  SharedIndices indices_;  // Into `samples_`.
  arma::vec gains_;        // Empty if not rescaled.
  arma::vec offsets_;
  std::shared_ptr<const GramCache> cache_;
  SharedIndices cache_indices_;  // Into `cache_`. Often the same object as `indices_`.
};

}  // namespace facelab
