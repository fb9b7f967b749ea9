// Both kernels take one row at a time against all the columns. Each vector of a column then serves
// one instruction, which loads it too, and a hyperthreaded core has fewer instructions to issue.

#if defined(__x86_64__)

#include <bit>

#include "data/samples/x86/kernels.h"

namespace facelab::x86 {
namespace {

constexpr Index kDepth = 2048;
constexpr Index kWordDepth = kDepth / 2;  // Words are twice the size.
constexpr Index kWidth = 2 * ByteKernel::kColumnStep;
constexpr std::array kBias = {128, 127};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the attributes of vector types.

[[gnu::target("avx2")]] inline __m256i load_widened(const std::uint8_t* bytes) {
  return _mm256_cvtepu8_epi16(_mm_load_si128(reinterpret_cast<const __m128i*>(bytes)));
}

/// Prefetches into L2 one row's part of the next strip's columns, and this strip's part of the
/// rows' next bytes.
[[gnu::always_inline]] inline void prefetch_next(const Strip& strip, Index row) {
  constexpr Index kCacheLineSize = 64;
  constexpr Index kBytesPerRow = 4 * kCacheLineSize;
  constexpr Index kRowsPerColumn = kDepth / kBytesPerRow;
  const Index row_offset = strip.end + strip.strip_index * 2 * kCacheLineSize;
  __builtin_prefetch(strip.rows[row] + row_offset, 0, 2);
  __builtin_prefetch(strip.rows[row] + row_offset + kCacheLineSize, 0, 2);
  const Index column_offset = strip.begin + row % kRowsPerColumn * kBytesPerRow;
  if (row >= kWidth * kRowsPerColumn || column_offset >= strip.end) return;
#pragma GCC unroll 4
  for (Index line = 0; line < kBytesPerRow; line += kCacheLineSize)
    __builtin_prefetch(strip.columns[kWidth + row / kRowsPerColumn] + column_offset + line, 0, 2);
}

/// Columns as 16-bit words, whatever their values.
template <Index kColumns>
class WordColumns {
 public:
  [[gnu::target("avx2")]] explicit WordColumns(const Strip& strip)
      : step_count_((strip.end - strip.begin) / 16) {
    const __m256i bias = _mm256_set1_epi32(kBias[0] | kBias[1] << 16);
    for (Index j = 0; j < kColumns; ++j) {
      const std::uint8_t* column = strip.columns[j] + strip.begin;
      for (Index k = 0; k < step_count_; ++k)
        words_[k][j] = _mm256_sub_epi16(load_widened(column + 16 * k), bias);
    }
  }

  [[gnu::target("avx2"), gnu::always_inline]] void add(const std::uint8_t* row,
                                                       Ints8 (&sums)[kColumns]) const {
    for (Index k = 0; k < step_count_; ++k) {
      const __m256i words = load_widened(row + 16 * k);
#pragma GCC unroll 12
      for (Index j = 0; j < kColumns; ++j) sums[j] += Ints8(_mm256_madd_epi16(words, words_[k][j]));
    }
  }

 private:
  __m256i words_[kWordDepth / 16][kColumns];
  Index step_count_;
};

/// Columns for the products of unsigned and signed bytes. That instruction adds the products of two
/// adjacent bytes, and saturates at 16 bits. So it is given
///     a₀ (b₀ − 128) + (255 − a₁) (127 − b₁),
/// which fits whenever the two signed factors have a sum that fits a byte: unless there is a sharp
/// edge between b₀ and b₁. There the second factor is clipped, and its excess is multiplied
/// separately.
template <Index kColumns>
class ByteColumns {
 public:
  /// Packs the strip's columns. Returns false as soon as there are too many edges.
  [[gnu::target("avx2")]] bool try_pack(const Strip& strip) {
    step_count_ = (strip.end - strip.begin) / 32;
    for (Index j = 0; j < kColumns; ++j) {
      const std::uint8_t* column = strip.columns[j] + strip.begin;
      const Index max_edge_count = step_count_ * std::min(j + 3, kColumns) / kVectorsPerEdge;
      Ints8 correction{};
      for (Index k = 0; k < step_count_; ++k) {
        const __m256i factors =
            _mm256_xor_si256(load_aligned(column + 32 * k), _mm256_set1_epi16(0x7f80));
        const __m256i firsts = _mm256_slli_epi16(factors, 8);
        const __m256i clipped = _mm256_sub_epi8(_mm256_adds_epi8(factors, firsts), firsts);
        bytes_[k][j] = clipped;
        correction +=
            Ints8(_mm256_madd_epi16(_mm256_srai_epi16(clipped, 8), _mm256_set1_epi16(255)));
        std::uint32_t changed = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(factors, clipped));
        for (; changed != 0; changed &= changed - 1) {
          if (edge_count_ == max_edge_count) return false;
          const Index lane = std::countr_zero(changed);
          edges_[edge_count_++] = {j, 32 * k + lane,
                                   Bytes32(factors)[lane] - Bytes32(clipped)[lane]};
        }
      }
      initial_sums_[j] = -correction;
    }
    return true;
  }

  [[gnu::target("avx2"), gnu::always_inline]] void add(const std::uint8_t* row,
                                                       Ints8 (&sums)[kColumns]) const {
#pragma GCC unroll 12
    for (Index j = 0; j < kColumns; ++j) sums[j] += initial_sums_[j];
    for (Index k = 0; k < step_count_; ++k) {
      const __m256i bytes = _mm256_xor_si256(load_aligned(row + 32 * k), _mm256_set1_epi16(-256));
#pragma GCC unroll 12
      for (Index j = 0; j < kColumns; ++j) {
        sums[j] += Ints8(
            _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, bytes_[k][j]), _mm256_set1_epi16(1)));
      }
    }
  }

  void add_excess(const std::uint8_t* row, Index row_index, ByteKernel::Sums* sums) const {
    for (const auto& [column, offset, excess] : std::span(edges_).first(edge_count_))
      sums[column][row_index] -= row[offset] * excess;
  }

 private:
  using Bytes32 = std::int8_t __attribute__((vector_size(32)));
  static constexpr Index kVectorsPerEdge = 6;  // With more edges, words are faster.

  struct Edge {
    Index column;
    Index offset;
    int excess;
  };

  __m256i bytes_[kDepth / 32][kColumns];
  Ints8 initial_sums_[kColumns];  // Minus 255 times the second factors.
  std::array<Edge, kDepth / 32 * kColumns / kVectorsPerEdge> edges_;
  Index edge_count_ = 0;
  Index step_count_;
};

template <template <Index> class Columns, Index kColumns>
[[gnu::target("avx2")]] void multiply_rows(const Strip& strip, const Columns<kColumns>& columns) {
  for (Index first = 0; first < strip.row_count; first += kRowStep) {
    Ints8 lanes[kColumns][kRowStep];
    for (Index i = first; i < first + kRowStep; ++i) {
      prefetch_next(strip, i);
      Ints8 sums[kColumns] = {};
      const std::uint8_t* row = strip.rows[i] + strip.begin;
      columns.add(row, sums);
#pragma GCC unroll 12
      for (Index j = 0; j < kColumns; ++j) lanes[j][i - first] = sums[j];
      if constexpr (requires { columns.add_excess(row, i, strip.sums); })
        columns.add_excess(row, i, strip.sums);
    }
    for (Index j = 0; j < kColumns; ++j) add_horizontal_sums(lanes[j], &strip.sums[j][first]);
  }
}

template <Index kColumns>
[[gnu::target("avx2")]] void multiply(const Strip& strip) {
  if (ByteColumns<kColumns> bytes; bytes.try_pack(strip)) return multiply_rows(strip, bytes);
  for (Strip part = strip; part.begin < strip.end; part.begin = part.end) {
    part.end = std::min(part.begin + kWordDepth, strip.end);
    multiply_rows(part, WordColumns<kColumns>(part));
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

void multiply_with_avx2(const Strip& strip) {
  strip.column_count > kWidth / 2 ? multiply<kWidth>(strip) : multiply<kWidth / 2>(strip);
}

}  // namespace

const ByteKernel kAvx2 = {"avx2", multiply_with_avx2, kWidth, kDepth, kBias, true};

}  // namespace facelab::x86

#endif
