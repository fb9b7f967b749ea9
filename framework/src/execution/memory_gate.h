#pragma once

#include <condition_variable>
#include <mutex>

namespace facelab {

/// Lowers the concurrency of jobs while the process uses more memory than was estimated, as it does
/// if a plugin understates its `needs`. One job is always admitted. Thread-safe.
class MemoryGate {
 public:
  /// A job is admitted while the resident set plus `job_bytes` is within `limit` bytes.
  MemoryGate(double limit, double job_bytes) : limit_(limit), job_bytes_(job_bytes) {}

  /// Waits until one more job is admitted, and counts that job as running for its own lifetime.
  class Admission {
   public:
    explicit Admission(MemoryGate& gate);
    ~Admission();
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;

   private:
    MemoryGate& gate_;
  };

 private:
  double limit_;
  double job_bytes_;
  std::mutex mutex_;
  std::condition_variable job_finished_;
  int running_count_ = 0;
};

}  // namespace facelab
