#include "common/support/heap.h"

#include <malloc.h>

namespace facelab {

void configure_allocator() {
#if defined(__GLIBC__)
  // Memory that is returned to the operating system must be faulted in again, which costs more than
  // the arithmetic on it.
  constexpr int kHeapGrowthBytes = 64 << 20;
  mallopt(M_MMAP_THRESHOLD, 2 * kHeapGrowthBytes);
  mallopt(M_TRIM_THRESHOLD, 4 * kHeapGrowthBytes);
  mallopt(M_TOP_PAD, kHeapGrowthBytes);
  mallopt(M_MXFAST, 0);  // Otherwise every large allocation first consolidates the fastbins.
#endif
}

void trim_heap() {
#if defined(__GLIBC__)
  malloc_trim(0);
#endif
}

}  // namespace facelab
