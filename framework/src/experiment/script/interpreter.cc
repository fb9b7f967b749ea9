#include "experiment/script/interpreter.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <thread>

#include "common/support/cell_clock.h"
#include "common/support/machine.h"
#include "facelab/error.h"
#include "facelab/text.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

// A background shell waits for end-of-file on descriptor 6, whose write end only facelab holds. The
// foreground shell waits for the interpreter to exit. Either one then kills the process group.
constexpr const char* kLauncher = R"(
trap '' USR1
(read -r _ <&6; kill -s KILL 0) &
export PYTHONHASHSEED=0 MPLBACKEND=agg
"$@" 6<&-
echo "Exit status $?" >&7
kill -s KILL 0)";

// Precedes kLauncher where each host thread has its own interpreter.
constexpr std::string_view kThreadLimits =
    "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1";

std::string find_program(const char* variable, const std::vector<std::string>& default_names) {
  if (const auto configured = get_environment_variable(variable)) {
    if (!is_installed(*configured))
      refuse("{} names '{}', which is not a program", variable, *configured);
    return *configured;
  }
  const auto found = std::ranges::find_if(default_names, is_installed);
  if (found == default_names.end())
    refuse("it requires {} on the PATH, or an interpreter path in {}", join(default_names, " or "),
           variable);
  return *found;
}

std::vector<std::string> build_interpreter_command(Language language) {
  const std::filesystem::path server = get_server_path(language);
  if (language == Language::kPython)
    return {find_program("FACELAB_PYTHON", {"python3", "python"}), "-B", "-u", server};
  const std::string program = find_program("FACELAB_MATLAB", {"octave-cli", "octave", "matlab"});
  const std::string startup_code = fmt::format(
      "addpath('{}'); facelab_serve", join(split(server.parent_path().string(), '\''), "''"));
  if (std::filesystem::path(program).filename().string().starts_with("matlab"))
    return {program, "-singleCompThread", "-batch", startup_code};
  return {program, "--quiet", "--no-history", "--no-window-system", "--eval", startup_code};
}

/// Creates a pipe. Returns the parent's descriptor, or -1 on failure, and stores the other in
/// `child_end`.
int open_pipe(bool is_parent_reader, std::optional<FileDescriptor>& child_end) {
  std::array<int, 2> descriptors{-1, -1};
  if (pipe2(descriptors.data(), O_CLOEXEC) != 0) return -1;
  child_end.emplace(descriptors[is_parent_reader ? 1 : 0]);
  return descriptors[is_parent_reader ? 0 : 1];
}

/// Calls `transfer`, which is pread or pwrite, until all `size` bytes are transferred.
template <class Byte, class Transfer>
void transfer_all(Transfer transfer, int file, Byte* bytes, std::size_t size, off_t offset) {
  for (std::size_t transferred = 0; transferred < size;) {
    const ssize_t count = transfer(file, bytes + transferred, size - transferred,
                                   offset + static_cast<off_t>(transferred));
    if (count <= 0) fail("cannot pass an array to or from the script: {}", std::strerror(errno));
    transferred += count;
  }
}

template <class T>
void read_array(int file, const Json& shape, arma::Mat<T>& array) {
  array.set_size(shape.at(0).get<Index>(), shape.at(1).get<Index>());
  transfer_all(pread, file, reinterpret_cast<char*>(array.memptr()), array.n_elem * sizeof(T), 0);
}

/// Returns the integer that starts at `offset` in `text`, or 0 if there is none.
int parse_integer_at(std::string_view text, std::size_t offset) {
  int number = 0;
  std::from_chars(text.data() + offset, text.data() + text.size(), number);
  return number;
}

}  // namespace

std::filesystem::path get_server_path(Language language) {
  return get_installation_root() / (language == Language::kPython
                                        ? "lib/python3/dist-packages/facelab/_serve.py"
                                        : "share/facelab/matlab/facelab_serve.m");
}

Interpreter::Interpreter(Language language, bool is_multithreaded) : language_(language) {
  std::vector<std::string> command = build_interpreter_command(language);
  const std::string launcher = std::string(is_multithreaded ? "" : kThreadLimits) + kLauncher;
  command.insert(command.begin(), {"sh", "-c", launcher, "facelab"});
  std::array<std::optional<FileDescriptor>, 3> child_ends;
  requests_.emplace(open_pipe(false, child_ends[0]));
  replies_.emplace(open_pipe(true, child_ends[1]));
  watchdog_pipe_.emplace(open_pipe(false, child_ends[2]));
  // The script's standard output is redirected to standard error, since it is not a result.
  pid_ = spawn_process(
      command,
      {STDERR_FILENO, STDERR_FILENO, child_ends[0].value().number(), child_ends[1].value().number(),
       arrays_.number(), child_ends[2].value().number(), trace_.number()},
      ".", true);
}

Interpreter::~Interpreter() {
  if (is_alive()) stop();
}

void Interpreter::stop() {
  kill(-pid_, SIGKILL);
  wait_for_process(pid_.exchange(-1));
}

std::string Interpreter::describe_exit() const {
  constexpr std::string_view kStatusPrefix = "Exit status ";
  const std::string trace = trace_.read_all();
  const std::size_t position = trace.rfind(kStatusPrefix);
  const int status = position == std::string::npos
                         ? 128 + SIGKILL
                         : parse_integer_at(trace, position + kStatusPrefix.size());
  return describe_wait_status(status > 128 ? W_EXITCODE(0, status - 128) : W_EXITCODE(status, 0));
}

/// Returns `script:line` for the script's innermost frame in Python's stack trace, or `script` if
/// there is no such frame.
std::string Interpreter::find_last_location(const std::string& script) const {
  const std::string trace = trace_.read_all();
  const std::string frame_prefix = fmt::format("File \"{}\", line ", script);
  const std::size_t position = trace.find(frame_prefix);
  return position == std::string::npos
             ? script
             : fmt::format("{}:{}", script,
                           parse_integer_at(trace, position + frame_prefix.size()));
}

void Interpreter::release_model(std::uint64_t model_id) {
  const std::lock_guard lock(state_mutex_);
  released_model_ids_.push_back(model_id);
}

bool Interpreter::has_loaded(const std::string& script) {
  const std::lock_guard lock(state_mutex_);
  return std::ranges::contains(loaded_scripts_, script);
}

void Interpreter::mark_loaded(const std::string& script) {
  const std::lock_guard lock(state_mutex_);
  loaded_scripts_.push_back(script);
}

void Interpreter::write_arrays(const std::vector<RequestArray>& arrays, Json& request) {
  request["arrays"] = request["types"] = Json::array();
  off_t offset = 0;
  const auto write_array = [&]<class T>(const arma::Mat<T>* array) {
    const std::size_t size = array->n_elem * sizeof(T);
    transfer_all(pwrite, arrays_.number(), reinterpret_cast<const char*>(array->memptr()), size,
                 offset);
    offset += static_cast<off_t>(size);
    request["arrays"].push_back({array->n_rows, array->n_cols});
    request["types"].push_back(std::is_same_v<T, double> ? "float64" : "uint8");
  };
  for (const RequestArray& array : arrays) std::visit(write_array, array);
}

void Interpreter::send(const Json& request) {
  const std::string text = request.dump(-1, ' ', false, Json::error_handler_t::replace);
  const auto length = static_cast<std::uint32_t>(text.size());
  const std::string message =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;

  // If the interpreter has died, receive() reports the cause. SIGPIPE is blocked and consumed here
  // so that it does not terminate this process first.
  sigset_t broken_pipe;
  sigset_t previous_mask;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous_mask);
  const timespec zero_timeout{};
  if (write(requests_.value().number(), message.data(), message.size()) < 0)
    sigtimedwait(&broken_pipe, nullptr, &zero_timeout);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
}

std::string Interpreter::receive(std::size_t size, const std::string& script) {
  constexpr int kPollMilliseconds = 50;
  std::string bytes(size, '\0');
  for (std::size_t transferred = 0; transferred < size;) {
    pollfd poll_request = {replies_.value().number(), POLLIN, 0};
    const bool is_ready = poll(&poll_request, 1, kPollMilliseconds) > 0;
    const ssize_t count =
        is_ready ? read(replies_.value().number(), &bytes[transferred], size - transferred) : 0;
    transferred += std::max<ssize_t>(count, 0);
    if (count > 0) continue;

    if (is_ready && count == 0) {
      stop();
      fail("{}: {}", find_last_location(script), describe_exit());
    }
    if (const CellTimer* clock = CellTimer::current; clock != nullptr && clock->has_timed_out()) {
      if (language_ == Language::kPython) kill(-pid_, SIGUSR1);
      std::this_thread::sleep_for(std::chrono::milliseconds(2 * kPollMilliseconds));
      stop();
      fail("{}: exceeded the cell timeout of {} s", find_last_location(script),
           CellTimer::timeout_seconds);
    }
  }
  return bytes;
}

Reply Interpreter::call(Json request, const std::vector<RequestArray>& arrays) {
  const std::lock_guard call_lock(call_mutex_);
  const std::string script = request.at("script");
  if (!is_alive()) fail("{}: its interpreter has exited", script);
  write_arrays(arrays, request);
  {
    const std::lock_guard lock(state_mutex_);
    request["forget"] = std::exchange(released_model_ids_, {});
  }
  send(request);

  std::uint32_t length = 0;
  receive(sizeof length, script).copy(reinterpret_cast<char*>(&length), sizeof length);
  Reply reply{Json::parse(receive(length, script)), {}, {}};
  const Json& fields = reply.fields;
  if (fields.contains("declined")) throw Declined(fields["declined"].get<std::string>());
  if (fields.contains("failed")) throw std::runtime_error(fields["failed"].get<std::string>());
  if (fields.contains("values")) read_array(arrays_.number(), fields["values"], reply.values);
  if (fields.contains("floats")) {
    arma::fmat floats;
    read_array(arrays_.number(), fields["floats"], floats);
    reply.values = arma::conv_to<arma::mat>::from(floats);
  }
  if (fields.contains("bytes")) read_array(arrays_.number(), fields["bytes"], reply.bytes);
  return reply;
}

}  // namespace facelab
