#include "facelab/sample_storage.h"

#include "facelab/linalg.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

class DenseStorage final : public SampleStorage {
 public:
  DenseStorage(arma::mat samples, arma::vec principal_scatter)
      : samples_(std::move(samples)), principal_scatter_(std::move(principal_scatter)) {}

  Index row_count() const override { return samples_.n_rows; }
  Index column_count() const override { return samples_.n_cols; }
  const arma::mat& matrix() const override { return samples_; }
  arma::vec get_principal_scatter() const override { return principal_scatter_; }

  arma::mat copy_columns(const arma::uvec& indices) const override {
    return samples_.cols(indices);
  }

  arma::mat view_columns(Index first, Index count) const override {
    return alias_columns(samples_, first, count);
  }

  arma::vec compute_sum(const arma::uvec& indices) const override {
    arma::vec sum(row_count());
    for (const Index i : indices) sum += samples_.unsafe_col(i);
    return sum;
  }

 private:
  arma::mat samples_;
  arma::vec principal_scatter_;
};

/// The partition of a storage's columns into blocks that fit in the cache, and are wide enough for
/// matrix products.
struct ColumnBlocks {
  const SampleStorage& storage;
  Index size = std::max((1 << 16) / storage.row_count(),
                        std::clamp<Index>((1 << 21) / storage.row_count(), 64, 256));
  Index count = (storage.column_count() + size - 1) / size;

  arma::mat apply(const SampleStorage::BlockFunction& function, Index block) const {
    const Index first = block * size;
    return function(first,
                    storage.view_columns(first, std::min(size, storage.column_count() - first)));
  }
};

}  // namespace

std::shared_ptr<const SampleStorage> make_dense_storage(arma::mat samples,
                                                        arma::vec principal_scatter) {
  return std::make_shared<DenseStorage>(std::move(samples), std::move(principal_scatter));
}

arma::vec SampleStorage::compute_mean() const {
  // Summing differences from the first sample makes the mean of a constant row exact.
  const arma::vec origin = view_columns(0, 1);
  const arma::vec sum = sum_blocks([&](Index /*first*/, const arma::mat& block) {
    arma::vec part(block.n_rows);
    for (Index i = 0; i < block.n_cols; ++i) part += block.unsafe_col(i) - origin;
    return part;
  });
  return origin + sum / static_cast<double>(column_count());
}

arma::mat SampleStorage::compute_scatter(const arma::vec& mean) const {
  // A small result is summed for each thread. A large one is divided among the threads instead.
  constexpr Index kMaxSmallOrder = 1024;
  if (row_count() <= kMaxSmallOrder) {
    return sum_blocks(
        [&](Index /*first*/, const arma::mat& block) -> arma::mat {
          const arma::mat deviations = block.each_col() - mean;
          return deviations * deviations.t();
        },
        row_count());
  }
  return sum_inner_products(column_count(), [&](Index first, Index size) {
    arma::mat deviations = allocate_matrix(size, row_count());
    parallel_for_blocks(size, 64, [&](Index offset, Index count) {
      deviations.rows(offset, offset + count - 1) =
          (view_columns(first + offset, count).each_col() - mean).t();
    });
    return deviations;
  });
}

arma::mat SampleStorage::map_blocks(Index output_row_count, const BlockFunction& function) const {
  const ColumnBlocks blocks{*this};
  arma::mat result = allocate_matrix(output_row_count, column_count());
  parallel_for(blocks.count, [&](Index block) {
    const arma::mat part = blocks.apply(function, block);
    result.submat(0, block * blocks.size, arma::size(part)) = part;
  });
  return result;
}

arma::mat SampleStorage::sum_blocks(const BlockFunction& function,
                                    Index output_column_count) const {
  constexpr Index kMaxPartialSumCount = 8;
  const ColumnBlocks blocks{*this};
  // The partial sums together stay within the size of the samples.
  std::vector<arma::mat> sums(std::clamp<Index>(column_count() / output_column_count, 1,
                                                std::min(blocks.count, kMaxPartialSumCount)));
  parallel_for(sums.size(), [&](Index i) {
    sums[i] = blocks.apply(function, i);
    for (Index block = i + sums.size(); block < blocks.count; block += sums.size())
      sums[i] += blocks.apply(function, block);
  });
  for (Index i = 1; i < sums.size(); ++i) sums[0] += sums[i];
  return std::move(sums[0]);
}

}  // namespace facelab
