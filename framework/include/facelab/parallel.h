#pragma once

#include <cstddef>
#include <functional>
#include <limits>

namespace facelab {

/// Calls `body(0)` to `body(count - 1)` and waits for them. The calls start in index order, on the
/// calling thread and on up to `max_threads - 1` threads that are or become idle. Loops may be
/// nested. After a call throws, no further call starts, and the exception with the lowest index is
/// rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body,
                  std::size_t max_threads = std::numeric_limits<std::size_t>::max());

/// Like parallel_for(), for many short calls: each task is a chunk of consecutive indices.
void parallel_for_chunked(std::size_t count, const std::function<void(std::size_t)>& body,
                          std::size_t max_threads = std::numeric_limits<std::size_t>::max());

/// Sets the maximum number of concurrent threads to `count`, or to the number of callers that BLAS
/// has buffers for if that is lower. It also makes BLAS single-threaded. Only the host calls this.
void set_thread_count(std::size_t count);

}  // namespace facelab
