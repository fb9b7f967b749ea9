#include "data/samples/byte_products.h"

#include "facelab/linalg.h"
#include "facelab/parallel.h"

namespace facelab {
namespace {

constexpr Index kBlockColumns = 240;

/// Padded with repeats to whole strips, and with one more strip, which a kernel may prefetch.
std::vector<const std::uint8_t*> get_padded_addresses(const Samples& samples,
                                                      const arma::uvec& indices, Index width) {
  std::vector<const std::uint8_t*> result(indices.n_elem + 2 * width, samples.bytes(0));
  for (Index i = 0; i < indices.n_elem; ++i) result[i] = samples.bytes(indices[i]);
  return result;
}

FACELAB_VECTORIZED void add_counts(const double* initial, const std::int32_t* counts, double* sums,
                                   Index count) {
  for (Index i = 0; i < count; ++i) sums[i] = initial[i] + counts[i];
}

/// Whether sharp edges are as common as impulse noise makes them.
FACELAB_VECTORIZED bool has_impulse_noise(const Samples& samples, Index index) {
  constexpr Index kPairsPerEdge = 200;
  const std::uint8_t* bytes = samples.bytes(index);
  const Index pairs = samples.stride() / 2;
  std::uint32_t edges = 0;
  for (Index i = 0; i < pairs; ++i)
    edges += std::abs(bytes[2 * i] - bytes[2 * i + 1]) > 128 ? 1 : 0;
  return edges > pairs / kPairsPerEdge;
}

/// The two sides of a product, as a kernel takes them.
struct GramOperands {
  const ByteKernel& kernel;
  std::vector<const std::uint8_t*> rows;
  std::vector<const std::uint8_t*> columns;
  Index length;
  arma::vec bias_corrections;  // For each row, what the kernel's bias subtracts from its products.
  bool is_symmetric;

  void multiply_block(Index first_row, Index first_column, arma::mat& products) const {
    const Index row_end = std::min(first_row + ByteKernel::kMaxRowCount, products.n_rows);
    const Index column_end = std::min(first_column + kBlockColumns, products.n_cols);
    std::array<ByteKernel::Sums, kBlockColumns> all_sums;
    for (Index begin = 0; begin < length; begin += kernel.depth) {
      const Index end = std::min(begin + kernel.depth, length);
      for (Index j = first_column, strip_index = 0; j < column_end; j += kernel.width) {
        const Index last = is_symmetric ? std::min(row_end, j + kernel.width) : row_end;
        if (last <= first_row) continue;
        const Index width = std::min(kernel.width, column_end - j);
        ByteKernel::Sums* sums = &all_sums[j - first_column];
        if (begin % Samples::kMaxDotLength == 0)
          std::fill_n(sums, kernel.width, ByteKernel::Sums{});
        kernel.multiply({&rows[first_row], last - first_row, &columns[j], width, begin, end, sums,
                         strip_index++});
        if (end % Samples::kMaxDotLength != 0 && end < length) continue;
        for (Index k = 0; k < width; ++k) {
          double* destination = &products.at(first_row, j + k);
          add_counts(begin < Samples::kMaxDotLength ? &bias_corrections[first_row] : destination,
                     sums[k].data(), destination, last - first_row);
        }
      }
    }
    for (Index i = first_row; is_symmetric && i < row_end; ++i) {
      for (Index j = std::max(i + 1, first_column); j < column_end; ++j)
        products.at(j, i) = products.at(i, j);
    }
  }
};

arma::vec compute_bias_corrections(const Samples& samples, const arma::uvec& rows,
                                   const ByteKernel& kernel) {
  arma::vec bias_corrections(rows.n_elem, arma::fill::none);
  const auto [even_bias, odd_bias] = kernel.bias;
  for (Index i = 0; i < rows.n_elem; ++i) {
    const Samples::Totals& totals = samples.totals(rows[i]);
    bias_corrections[i] =
        static_cast<double>(even_bias * totals.sum + (odd_bias - even_bias) * totals.odd_sum);
  }
  return bias_corrections;
}

}  // namespace

arma::mat compute_byte_gram(const Samples& a, const arma::uvec& rows, const Samples& b,
                            const arma::uvec& columns, const ByteKernel& kernel) {
  if (kernel.prefers_smooth_columns && columns.n_elem > kernel.width && !rows.empty() &&
      has_impulse_noise(b, columns[0]) && !has_impulse_noise(a, rows[0]))
    return compute_byte_gram(b, columns, a, rows, kernel).t();
  const GramOperands operands{.kernel = kernel,
                              .rows = get_padded_addresses(a, rows, kernel.width),
                              .columns = get_padded_addresses(b, columns, kernel.width),
                              .length = a.stride(),
                              .bias_corrections = compute_bias_corrections(a, rows, kernel),
                              .is_symmetric = &a == &b && &rows == &columns};
  std::vector<std::pair<Index, Index>> blocks;
  for (Index column = 0; column < columns.n_elem; column += kBlockColumns) {
    const Index row_end =
        std::min(rows.n_elem, operands.is_symmetric ? column + kBlockColumns : rows.n_elem);
    for (Index row = 0; row < row_end; row += ByteKernel::kMaxRowCount)
      blocks.emplace_back(row, column);
  }
  arma::mat products = allocate_matrix(rows.n_elem, columns.n_elem);
  parallel_for(blocks.size(), [&](Index i) {
    operands.multiply_block(blocks[i].first, blocks[i].second, products);
  });
  return products;
}

}  // namespace facelab
