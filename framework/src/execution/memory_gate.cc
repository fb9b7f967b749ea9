#include "execution/memory_gate.h"

#include <unistd.h>

#include <fstream>

namespace facelab {
namespace {

/// 0 if /proc is not mounted.
double read_resident_bytes() {
  double total_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

MemoryGate::Admission::Admission(MemoryGate& gate) : gate_(gate) {
  std::unique_lock lock(gate.mutex_);
  gate.job_finished_.wait(lock, [&] {
    return gate.running_count_ == 0 || read_resident_bytes() + gate.job_bytes_ <= gate.limit_;
  });
  ++gate.running_count_;
}

MemoryGate::Admission::~Admission() {
  const std::lock_guard lock(gate_.mutex_);
  --gate_.running_count_;
  gate_.job_finished_.notify_all();
}

}  // namespace facelab
