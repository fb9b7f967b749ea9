#include <csignal>

#include "app/cli/command.h"
#include "common/support/heap.h"

int main(int argc, char** argv) {
  facelab::configure_allocator();
  std::signal(SIGXFSZ, SIG_IGN);  // Exceeding RLIMIT_FSIZE then fails a write, like a full disk.
  return facelab::run_command_line({argv + 1, argv + argc});
}
