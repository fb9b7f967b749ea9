#include "common/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "common/support/console.h"
#include "common/support/heap.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {

MemoryFile::MemoryFile() : FileDescriptor(memfd_create("facelab", MFD_CLOEXEC)) {}

FileDescriptor::FileDescriptor(int number) : number_(number) {
  if (number < 0) fail("cannot open a pipe or an in-memory file: {}", std::strerror(errno));
}

FileDescriptor::~FileDescriptor() { close(); }

void FileDescriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

std::string MemoryFile::read_all() const {
  std::string bytes(lseek(number(), 0, SEEK_END), '\0');
  bytes.resize(std::max<ssize_t>(0, pread(number(), bytes.data(), bytes.size(), 0)));
  return bytes;
}

pid_t spawn_process(const std::vector<std::string>& arguments, const std::vector<int>& descriptors,
                    const std::filesystem::path& working_directory, bool starts_new_session) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Duplicate through unused descriptors, so that no source is overwritten before it is copied.
  const int count = static_cast<int>(descriptors.size());
  const int first_unused = std::max(count, std::ranges::max(descriptors)) + 1;
  for (int i = 0; i < count; ++i)
    posix_spawn_file_actions_adddup2(&actions, descriptors[i], first_unused + i);
  for (int i = 0; i < count; ++i) {
    posix_spawn_file_actions_adddup2(&actions, first_unused + i, i + 1);
    posix_spawn_file_actions_addclose(&actions, first_unused + i);
  }
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, working_directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (starts_new_session) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {}: {}", arguments[0], std::strerror(error));
  return pid;
}

int wait_for_process(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("ended the process (status {})", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "was killed, possibly by the out-of-memory killer";
  return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
}

ProgramResult run_program(const std::vector<std::string>& arguments,
                          const std::filesystem::path& working_directory) {
  const MemoryFile output;
  const MemoryFile errors;
  const int status = wait_for_process(
      spawn_process(arguments, {output.number(), errors.number()}, working_directory, false));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output.read_all(),
          errors.read_all()};
}

bool is_installed(const std::string& program) {
  const auto is_executable = [](const std::string& file) {
    return access(file.c_str(), X_OK) == 0;
  };
  if (program.contains('/')) return is_executable(program);
  const char* path = std::getenv("PATH");
  return path != nullptr &&
         std::ranges::any_of(split(path, ':'), [&](const std::string& directory) {
           return is_executable(directory + "/" + program);
         });
}

std::string shell_quote(std::string_view text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./=:,+@").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

ChildProcess::ChildProcess(const std::function<void(int)>& body) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0)
    fail("cannot create a pipe: {}", std::strerror(errno));
  fcntl(pipe_ends[0], F_SETPIPE_SZ, 1 << 20);
  std::fflush(nullptr);
  trim_heap();  // Otherwise the child incurs a copy-on-write for each free page it reuses.
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) fail("cannot start a worker: {}", std::strerror(errno));
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    close(pipe_ends[0]);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Keeps a plugin's prints out of the command's output.
    // The parent's sink would act on the child's copy of its state.
    const ScopedConsoleSink sink(print_console_event);
    try {
      body(pipe_ends[1]);
    } catch (const std::exception& error) {
      fmt::print(stderr, "error: {}\n", error.what());
      _exit(1);
    }
    std::fflush(stdout);
    _exit(0);
  }
  close(pipe_ends[1]);
  pipe_ = pipe_ends[0];
}

ChildProcess::~ChildProcess() {
  if (pid_ > 0) {
    kill();
    wait_for_process(pid_);
  }
  close(pipe_);
}

bool ChildProcess::receive(std::string& bytes, int timeout_ms) const {
  pollfd request = {pipe_, POLLIN, 0};
  if (poll(&request, 1, timeout_ms) <= 0) return true;
  std::array<char, 1 << 18> buffer;
  const ssize_t count = read(pipe_, buffer.data(), buffer.size());
  if (count > 0) bytes.append(buffer.data(), count);
  return count != 0;
}

void ChildProcess::kill() const { ::kill(pid_, SIGKILL); }

std::string ChildProcess::wait() {
  return describe_wait_status(wait_for_process(std::exchange(pid_, -1)));
}

void ChildProcess::send(int pipe, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(pipe, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) _exit(1);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace facelab
