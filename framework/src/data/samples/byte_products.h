#pragma once

#include "data/samples/samples.h"

namespace facelab {

/// A micro-kernel for inner products of bytes. All kernels are exact, so they agree bit for bit.
struct ByteKernel {
  static constexpr Index kRowStep = 4;
  static constexpr Index kColumnStep = 6;
  static constexpr Index kMaxRowCount = 120;
  using Sums = std::array<std::int32_t, kMaxRowCount>;

  /// One call: a few column samples against many row samples, over a range of their bytes. A kernel
  /// may round the counts up to their steps, and may prefetch from the next strip's columns.
  struct Strip {
    const std::uint8_t* const* rows;
    Index row_count;
    const std::uint8_t* const* columns;
    Index column_count;  ///< At most `width`.
    Index begin;         ///< This and `end` are multiples of 64, at most `depth` apart.
    Index end;
    Sums* sums;             ///< One for each column.
    Index strip_index = 0;  ///< Among the strips that use these bytes of the rows.
  };

  std::string_view name;
  /// sums[j][i] += Σ rows[i][k] (columns[j][k] − bias[k % 2]), for k from `begin` to `end`.
  void (*multiply)(const Strip& strip);
  Index width;  ///< Columns per call.
  /// Bytes of each sample per call; a power of two. The columns then fit in the L1 cache, and the
  /// rows in L2.
  Index depth;
  std::array<int, 2> bias;
  bool prefers_smooth_columns = false;  ///< It is faster if they have few sharp edges.
};

/// The kernels that this processor can run, the fastest first.
std::vector<ByteKernel> list_byte_kernels();

/// The fastest, or the one that $FACELAB_KERNEL names.
const ByteKernel& select_byte_kernel();

/// Entry (i, j) is the inner product of samples `rows[i]` of `a` and `columns[j]` of `b`.
arma::mat compute_byte_gram(const Samples& a, const arma::uvec& rows, const Samples& b,
                            const arma::uvec& columns,
                            const ByteKernel& kernel = select_byte_kernel());

}  // namespace facelab
