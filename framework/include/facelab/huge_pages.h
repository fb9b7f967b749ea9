#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace facelab {

/// Advises the kernel to use transparent huge pages for the `byte_count` bytes at `memory`. Call it
/// before the first write: page faults on small pages cost more than filling the block. It does
/// nothing for blocks below 4 MiB.
inline void prefer_huge_pages(void* memory, std::size_t byte_count) {
  constexpr std::size_t kHugePageSize = 2 << 20;
  if (byte_count < 2 * kHugePageSize) return;
  const std::size_t alignment_offset = -reinterpret_cast<std::uintptr_t>(memory) % kHugePageSize;
  madvise(static_cast<char*>(memory) + alignment_offset,
          (byte_count - alignment_offset) / kHugePageSize * kHugePageSize, MADV_HUGEPAGE);
}

}  // namespace facelab
