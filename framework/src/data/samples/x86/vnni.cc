// VNNI multiplies unsigned bytes by signed ones, so 128 is subtracted from the columns.

#if defined(__x86_64__)

#include "data/samples/x86/kernels.h"

namespace facelab::x86 {
namespace {

constexpr Index kVnniDepth = 4096;
constexpr Index kVnniWidth = ByteKernel::kColumnStep;

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the attributes of vector types.

[[gnu::target("avx512f,avx512bw,avx512vnni")]] void multiply_with_avx512(const Strip& strip) {
  __m512i signed_columns[kVnniDepth / 64][kVnniWidth];
  const Index step_count = (strip.end - strip.begin) / 64;
  for (Index k = 0; k < step_count; ++k) {
    for (Index j = 0; j < kVnniWidth; ++j)
      signed_columns[k][j] = _mm512_xor_si512(
          _mm512_load_si512(strip.columns[j] + strip.begin + 64 * k), _mm512_set1_epi8(-128));
  }
  for (Index first = 0; first < strip.row_count; first += kRowStep) {
    Ints16 sums[kVnniWidth][kRowStep] = {};
    for (Index k = 0; k < step_count; ++k) {
      __m512i bytes[kRowStep];
#pragma GCC unroll 4
      for (Index i = 0; i < kRowStep; ++i)
        bytes[i] = _mm512_load_si512(strip.rows[first + i] + strip.begin + 64 * k);
#pragma GCC unroll 6
      for (Index j = 0; j < kVnniWidth; ++j) {
#pragma GCC unroll 4
        for (Index i = 0; i < kRowStep; ++i)
          sums[j][i] =
              Ints16(_mm512_dpbusd_epi32(__m512i(sums[j][i]), bytes[i], signed_columns[k][j]));
      }
    }
#pragma GCC unroll 6
    for (Index j = 0; j < kVnniWidth; ++j) {
      Ints8 halves[kRowStep];
#pragma GCC unroll 4
      for (Index i = 0; i < kRowStep; ++i) {
        const Ints16 sum = sums[j][i];
        halves[i] = Ints8{sum[0], sum[1], sum[2], sum[3], sum[4], sum[5], sum[6], sum[7]} +
                    Ints8{sum[8], sum[9], sum[10], sum[11], sum[12], sum[13], sum[14], sum[15]};
      }
      add_horizontal_sums(halves, &strip.sums[j][first]);
    }
  }
}

/// AVX-VNNI: the same instruction on 256-bit vectors.
[[gnu::target("avx2,avxvnni")]] void multiply_with_avx(const Strip& strip) {
  __m256i signed_columns[kVnniDepth / 32][kVnniWidth];
  const Index step_count = (strip.end - strip.begin) / 32;
  for (Index k = 0; k < step_count; ++k) {
    for (Index j = 0; j < kVnniWidth; ++j)
      signed_columns[k][j] = _mm256_xor_si256(load_aligned(strip.columns[j] + strip.begin + 32 * k),
                                              _mm256_set1_epi8(-128));
  }
  for (Index first = 0; first < strip.row_count; first += kRowStep) {
    Ints8 lanes[kVnniWidth][kRowStep];
    for (Index i = 0; i < kRowStep; i += 2) {
      Ints8 sums[kVnniWidth][2] = {};
      for (Index k = 0; k < step_count; ++k) {
        const __m256i even = load_aligned(strip.rows[first + i] + strip.begin + 32 * k);
        const __m256i odd = load_aligned(strip.rows[first + i + 1] + strip.begin + 32 * k);
#pragma GCC unroll 6
        for (Index j = 0; j < kVnniWidth; ++j) {
          sums[j][0] =
              Ints8(_mm256_dpbusd_avx_epi32(__m256i(sums[j][0]), even, signed_columns[k][j]));
          sums[j][1] =
              Ints8(_mm256_dpbusd_avx_epi32(__m256i(sums[j][1]), odd, signed_columns[k][j]));
        }
      }
#pragma GCC unroll 6
      for (Index j = 0; j < kVnniWidth; ++j) {
        lanes[j][i] = sums[j][0];
        lanes[j][i + 1] = sums[j][1];
      }
    }
    for (Index j = 0; j < kVnniWidth; ++j) add_horizontal_sums(lanes[j], &strip.sums[j][first]);
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

const ByteKernel kAvx512Vnni = {
    "avx512-vnni", multiply_with_avx512, kVnniWidth, kVnniDepth, {128, 128}};
const ByteKernel kAvxVnni = {"avx-vnni", multiply_with_avx, kVnniWidth, kVnniDepth, {128, 128}};

}  // namespace facelab::x86

#endif
