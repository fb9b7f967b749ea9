// oneDNN has such kernels, but it saturates silently on AVX2 and computes both triangles.

#include "common/support/machine.h"
#include "data/samples/byte_products.h"
#include "facelab/error.h"

#if defined(__x86_64__)
#include "data/samples/x86/kernels.h"
#endif

namespace facelab {
namespace {

constexpr Index kPortableRowStep = ByteKernel::kRowStep;

/// Compilers turn this into SSE2 or NEON.
void multiply_portably(const ByteKernel::Strip& strip) {
  for (Index first = 0; first < strip.row_count; first += kPortableRowStep) {
    for (Index j = 0; j < strip.column_count; ++j) {
      std::array<std::int32_t, kPortableRowStep> sums{};
      for (Index k = strip.begin; k < strip.end; ++k) {
        for (Index i = 0; i < kPortableRowStep; ++i)
          sums[i] += strip.rows[first + i][k] * strip.columns[j][k];
      }
      for (Index i = 0; i < kPortableRowStep; ++i) strip.sums[j][first + i] += sums[i];
    }
  }
}

}  // namespace

std::vector<ByteKernel> list_byte_kernels() {
  std::vector<ByteKernel> kernels;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
    kernels.push_back(x86::kAvx512Vnni);
  if (__builtin_cpu_supports("avxvnni")) kernels.push_back(x86::kAvxVnni);
  if (__builtin_cpu_supports("avx2")) kernels.push_back(x86::kAvx2);
#endif
  kernels.push_back({"portable", multiply_portably, ByteKernel::kColumnStep, 4096, {0, 0}});
  return kernels;
}

const ByteKernel& select_byte_kernel() {
  static const ByteKernel selected = [] {
    const std::optional<std::string> name = get_environment_variable("FACELAB_KERNEL");
    for (const ByteKernel& kernel : list_byte_kernels()) {
      if (!name || kernel.name == *name) return kernel;
    }
    refuse("FACELAB_KERNEL is '{}', which this processor cannot run. Try avx2 or portable.",
           name.value_or(""));
  }();
  return selected;
}

}  // namespace facelab
