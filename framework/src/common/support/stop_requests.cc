#include "common/support/stop_requests.h"

#include <atomic>
#include <csignal>

namespace facelab {
namespace {

std::atomic<int> recorded_signal = 0;

void record_signal(int signal) { recorded_signal = signal; }

}  // namespace

StopSignalGuard::StopSignalGuard()
    : previous_sigint_handler_(std::signal(SIGINT, record_signal)),
      previous_sigterm_handler_(std::signal(SIGTERM, record_signal)) {}

StopSignalGuard::~StopSignalGuard() {
  std::signal(SIGINT, previous_sigint_handler_);
  std::signal(SIGTERM, previous_sigterm_handler_);
}

int get_stop_signal() { return recorded_signal; }

void clear_stop_signal() { recorded_signal = 0; }

void throw_if_stop_requested() {
  if (recorded_signal != 0) throw Stopped();
}

}  // namespace facelab
