// Each loop creates and joins its own threads. The host can therefore fork between loops, and
// ThreadSanitizer sees all synchronization; a persistent pool such as oneTBB's allows neither.

#include "facelab/parallel.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace facelab {
namespace {

std::atomic<long> idle_thread_count = 0;

bool try_acquire_idle_thread() {
  long idle_count = idle_thread_count.load();
  while (idle_count > 0) {
    if (idle_thread_count.compare_exchange_weak(idle_count, idle_count - 1)) return true;
  }
  return false;
}

/// Linux may start a thread on its parent's core, and leave it there for tens of milliseconds while
/// another core is idle. This migrates `thread` once, and then restores its affinity mask.
void migrate_to_other_core(std::jthread& thread) {
  cpu_set_t allowed_cores;
  if (sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0) return;
  cpu_set_t other_cores = allowed_cores;
  CPU_CLR(sched_getcpu(), &other_cores);
  for (const cpu_set_t& cores : {other_cores, allowed_cores})
    pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
}

/// An OpenMP build of OpenBLAS takes its thread count from the calling thread's own setting.
void limit_openmp_to_one_thread() {
  static void* const set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
  if (set_threads != nullptr) reinterpret_cast<void (*)(int)>(set_threads)(1);
}

/// OpenBLAS has buffers for 2 × MAX_THREADS concurrent callers, and may terminate the process if
/// there are more.
std::size_t get_max_blas_caller_count() {
  constexpr std::string_view kPrefix = "MAX_THREADS=";
  void* get_config = dlsym(RTLD_DEFAULT, "openblas_get_config");
  const std::string config =
      get_config != nullptr ? reinterpret_cast<const char* (*)()>(get_config)() : "";
  const std::size_t position = config.find(kPrefix);
  return position == std::string::npos ? std::numeric_limits<long>::max()
                                       : 2 * std::stoul(config.substr(position + kPrefix.size()));
}

/// An OpenBLAS that is older than the processor falls back to its SSE3 kernels. This selects them
/// by the instruction set instead, unless the user has chosen.
void select_blas_kernel() {
#if defined(__x86_64__)
  constexpr const char* kVariable = "OPENBLAS_CORETYPE";
  void* get_name = dlsym(RTLD_DEFAULT, "openblas_get_corename");
  void* reset = dlsym(RTLD_DEFAULT, "gotoblas_dynamic_quit");
  void* select = dlsym(RTLD_DEFAULT, "gotoblas_dynamic_init");
  if (get_name == nullptr || reset == nullptr || select == nullptr ||
      std::getenv(kVariable) != nullptr || __builtin_cpu_supports("x86-64-v3") == 0 ||
      std::string_view(reinterpret_cast<const char* (*)()>(get_name)()) != "Prescott")
    return;
  setenv(kVariable, __builtin_cpu_supports("x86-64-v4") != 0 ? "SkylakeX" : "Haswell", 1);
  for (void* function : {reset, select}) reinterpret_cast<void (*)()>(function)();
  unsetenv(kVariable);  // A script's interpreter has its own BLAS.
#endif
}

void limit_blas_to_one_thread() {
  limit_openmp_to_one_thread();
  if (void* set_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set_threads)(1);
  }
  // OpenBLAS has already started its thread pool, whose idle threads busy-wait.
  if (void* shut_down = dlsym(RTLD_DEFAULT, "blas_thread_shutdown_")) {
    reinterpret_cast<int (*)()>(shut_down)();
  }
}

}  // namespace

void set_thread_count(std::size_t count) {
  static std::once_flag once;
  std::call_once(once, [] {
    limit_blas_to_one_thread();
    select_blas_kernel();
  });
  idle_thread_count = static_cast<long>(std::min(count, get_max_blas_caller_count())) - 1;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body,
                  std::size_t max_threads) {
  std::atomic<std::size_t> next_index = 0;
  std::mutex mutex;
  std::exception_ptr error;
  std::size_t error_index = count;
  const auto invoke_body = [&](std::size_t index) {
    try {
      body(index);
    } catch (...) {
      next_index = count;
      const std::lock_guard lock(mutex);
      if (index < error_index) {
        error_index = index;
        error = std::current_exception();
      }
    }
  };

  // A thread with no work left returns its slot to the idle count. The last one to finish does not:
  // the caller continues in its slot.
  std::atomic<std::size_t> active_thread_count = 1;
  const auto release_thread = [&] {
    if (--active_thread_count > 0) ++idle_thread_count;
  };
  std::vector<std::jthread> workers;
  for (std::size_t index = next_index++; index < count; index = next_index++) {
    while (next_index < count && workers.size() + 1 < std::min(max_threads, count) &&
           try_acquire_idle_thread()) {
      ++active_thread_count;
      workers.emplace_back([&] {
        limit_openmp_to_one_thread();
        for (std::size_t i = next_index++; i < count; i = next_index++) invoke_body(i);
        release_thread();
      });
      migrate_to_other_core(workers.back());
    }
    invoke_body(index);
  }
  release_thread();
  workers.clear();
  if (error) std::rethrow_exception(error);
}

void parallel_for_chunked(std::size_t count, const std::function<void(std::size_t)>& body,
                          std::size_t max_threads) {
  const std::size_t chunk_size = 1 + count / 512;
  const auto run_chunk = [&](std::size_t chunk_index) {
    for (std::size_t i = chunk_index * chunk_size;
         i < std::min(count, (chunk_index + 1) * chunk_size); ++i)
      body(i);
  };
  parallel_for((count + chunk_size - 1) / chunk_size, run_chunk, max_threads);
}

}  // namespace facelab
