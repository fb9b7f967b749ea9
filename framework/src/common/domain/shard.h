#pragma once

#include <cstdint>

namespace facelab {

/// Shard `index` (1-based) of `count`. The default is the whole run.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 0;

  bool is_whole_run() const { return count == 0; }
};

}  // namespace facelab
