#include "data/samples/subset_storage.h"

#include "data/samples/byte_products.h"
#include "facelab/linalg.h"
#include "facelab/stopwatch.h"

namespace facelab {
namespace {

class SubsetStorage : public SampleStorage {
 public:
  SubsetStorage(std::shared_ptr<const Samples> samples, arma::uvec indices)
      : samples_(std::move(samples)), indices_(std::move(indices)) {}

  Index row_count() const override { return samples_->format().features(); }
  Index column_count() const override { return indices_.n_elem; }

  const arma::mat& matrix() const override {
    return matrix_.get([this] { return view_columns(0, column_count()); });
  }

  arma::mat copy_columns(const arma::uvec& indices) const override {
    return samples_->copy_rows(indices_(indices), 0, row_count());
  }

  arma::mat view_columns(Index first, Index count) const override {
    return samples_->view_columns(indices_.subvec(first, first + count - 1));
  }

  arma::vec compute_sum(const arma::uvec& indices) const override {
    return samples_->compute_sum(indices_(indices));
  }

 protected:
  std::shared_ptr<const Samples> samples_;
  arma::uvec indices_;

 private:
  Lazy<arma::mat> matrix_;
};

/// Its sums are exact.
class ByteStorage final : public SubsetStorage {
 public:
  using SubsetStorage::SubsetStorage;

  bool is_integer() const override { return true; }

  arma::vec compute_mean() const override {
    return samples_->compute_sum(indices_) / static_cast<double>(column_count());
  }

  /// n S_t = n X Xᵀ − s sᵀ, for the samples' sum s. All terms are integers, so nothing cancels.
  arma::mat compute_scatter(const arma::vec& mean) const override {
    const auto count = static_cast<double>(column_count());
    const arma::vec sum = arma::round(count * mean);
    arma::mat scatter = compute_outer_products();
    for (Index j = 0; j < sum.n_elem; ++j)
      scatter.unsafe_col(j) = (count * scatter.unsafe_col(j) - sum[j] * sum) / count;
    return scatter;
  }

 private:
  /// X Xᵀ. The samples are transposed in blocks, each about twice the size of the result.
  arma::mat compute_outer_products() const {
    const Index block_size = std::max<Index>(8192, 16 * row_count());
    const arma::uvec rows = make_index_range(0, row_count());
    const auto multiply_block = [&](Index first) {
      const Index last = std::min(first + block_size, column_count()) - 1;
      const Samples transposed = samples_->transpose(indices_.subvec(first, last));
      return compute_byte_gram(transposed, rows, transposed, rows);
    };
    arma::mat sum = multiply_block(0);
    for (Index first = block_size; first < column_count(); first += block_size)
      sum += multiply_block(first);
    return sum;
  }
};

}  // namespace

std::shared_ptr<const SampleStorage> make_subset_storage(std::shared_ptr<const Samples> samples,
                                                         arma::uvec indices) {
  if (!samples->is_bytes())
    return std::make_shared<SubsetStorage>(std::move(samples), std::move(indices));
  return std::make_shared<ByteStorage>(std::move(samples), std::move(indices));
}

}  // namespace facelab
