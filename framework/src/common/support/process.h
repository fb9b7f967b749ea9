#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace facelab {

/// Owns a file descriptor.
class FileDescriptor {
 public:
  /// Throws, with the current errno, if `number` is negative.
  explicit FileDescriptor(int number);
  ~FileDescriptor();
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int number() const { return number_; }
  void close();

 private:
  int number_;
};

/// An anonymous in-memory file (memfd), which is freed when its last descriptor is closed.
struct MemoryFile : FileDescriptor {
  MemoryFile();
  std::string read_all() const;
};

/// Starts `arguments[0]` from the PATH, without a shell and with /dev/null as its standard input.
/// `descriptors[i]` becomes its descriptor i + 1. With `starts_new_session`, it does not receive
/// the terminal's SIGINT.
pid_t spawn_process(const std::vector<std::string>& arguments, const std::vector<int>& descriptors,
                    const std::filesystem::path& working_directory, bool starts_new_session);

/// Waits for a child to terminate, and returns its waitpid() status.
int wait_for_process(pid_t pid);

/// Describes a waitpid() status, as in `crashed (Segmentation fault)`.
std::string describe_wait_status(int status);

struct ProgramResult {
  int status = 0;      ///< The exit status, or 128 + the signal number.
  std::string output;  ///< Standard output.
  std::string errors;  ///< Standard error.
};

/// Runs a program from the PATH, without a shell, and waits for it. Thread-safe.
ProgramResult run_program(const std::vector<std::string>& arguments,
                          const std::filesystem::path& working_directory = ".");

/// Whether `program` is a path to an executable, or the name of one on the PATH.
bool is_installed(const std::string& program);

/// Quotes `text` as one argument of a POSIX shell command.
std::string shell_quote(std::string_view text);

/// A forked process that runs `body`, and is killed when its parent exits. No other thread may be
/// running during construction. The child starts with the default ConsoleSink, and its standard
/// output is redirected to standard error.
class ChildProcess {
 public:
  /// `pipe` is the write end of the pipe that receive() reads.
  explicit ChildProcess(const std::function<void(int pipe)>& body);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Appends the data that arrives within `timeout_ms` to `bytes`. Returns false at end of file.
  bool receive(std::string& bytes, int timeout_ms) const;
  void kill() const;
  /// Waits for the child to terminate, and returns describe_wait_status() of its status.
  std::string wait();

  /// Writes all of `bytes` from the child. Exits the process if the write fails.
  static void send(int pipe, std::string_view bytes);

 private:
  pid_t pid_ = -1;
  int pipe_ = -1;
};

}  // namespace facelab
