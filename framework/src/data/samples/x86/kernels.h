#pragma once

// The byte kernels of x86 processors, and what they share.

#include <immintrin.h>

#include "data/samples/byte_products.h"

namespace facelab::x86 {

extern const ByteKernel kAvx512Vnni;
extern const ByteKernel kAvxVnni;
extern const ByteKernel kAvx2;

using Strip = ByteKernel::Strip;
inline constexpr Index kRowStep = ByteKernel::kRowStep;

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the attributes of vector types.

// Sums have these types, and not __m256i or __m512i, or GCC copies each in every iteration.
using Ints8 = std::int32_t __attribute__((vector_size(32)));
using Ints16 = std::int32_t __attribute__((vector_size(64)));

[[gnu::target("avx2")]] inline __m256i load_aligned(const std::uint8_t* bytes) {
  return _mm256_load_si256(reinterpret_cast<const __m256i*>(bytes));
}

/// Adds the horizontal sum of lanes[i] to sums[i].
[[gnu::target("avx2")]] inline void add_horizontal_sums(const Ints8 (&lanes)[kRowStep],
                                                        std::int32_t* sums) {
  __m256i pairs[2];
#pragma GCC unroll 2
  for (Index i = 0; i < 2; ++i) {
    const auto even = __m256i(lanes[2 * i]);
    const auto odd = __m256i(lanes[2 * i + 1]);
    pairs[i] = _mm256_add_epi32(_mm256_unpacklo_epi32(even, odd), _mm256_unpackhi_epi32(even, odd));
  }
  const __m256i halves = _mm256_add_epi32(_mm256_unpacklo_epi64(pairs[0], pairs[1]),
                                          _mm256_unpackhi_epi64(pairs[0], pairs[1]));
  auto* destination = reinterpret_cast<__m128i*>(sums);
  _mm_storeu_si128(destination, _mm_add_epi32(_mm_add_epi32(_mm_loadu_si128(destination),
                                                            _mm256_castsi256_si128(halves)),
                                              _mm256_extracti128_si256(halves, 1)));
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace facelab::x86
