#include "execution/supervisor/worker_process.h"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "common/store/encoding.h"
#include "common/support/cell_clock.h"
#include "common/support/console.h"
#include "data/feature_cache.h"
#include "experiment/script/script.h"

namespace facelab {
namespace {

/// Precedes each frame on the pipe. A result's payload is its record, artifacts and data files. If
/// `is_message` is set, the payload is the text of a Message, of `record_size` bytes.
struct FrameHeader {
  std::uint32_t is_message;
  Message::Level message_level;
  ResultId id;
  std::uint32_t is_failed;
  std::uint32_t lacks_artifacts;
  std::uint64_t record_size;
  std::uint64_t artifacts_size;
  std::uint64_t data_files_size;
};

double get_monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class T>
std::shared_ptr<T> allocate_shared_memory(std::size_t count) {
  const std::size_t size = count * sizeof(T);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  std::uninitialized_value_construct_n(static_cast<T*>(memory), count);
  return {static_cast<T*>(memory), [size](T* items) { munmap(items, size); }};
}

}  // namespace

/// One thread's current activity. `start_time` is 0 while the slot is idle or being written, and
/// infinite while the timer is paused.
struct WorkerProcess::ActivitySlot {
  std::atomic<bool> is_in_use;
  std::atomic<double> start_time;
  Activity activity;
};

class WorkerProcess::Reporter final : public WorkerListener, CellTimer {
 public:
  Reporter(const Manifest& manifest, ActivitySlot* slots, int pipe)
      : manifest_(manifest), slots_(slots), pipe_(pipe) {}

  void begin(const Activity& activity) override {
    for (ActivitySlot* next = slots_; current_slot == nullptr; ++next) {
      if (!next->is_in_use.exchange(true)) current_slot = next;
    }
    current_slot->start_time = 0;
    current_slot->activity = activity;
    current_slot->start_time = get_monotonic_seconds();
    current = this;
  }

  void mark_idle() override {
    current_slot->start_time = 0;
    std::exchange(current_slot, nullptr)->is_in_use = false;
    current = nullptr;
  }

  bool has_timed_out() const override {
    return timeout_seconds > 0 && current_slot->activity.is_timed &&
           current_slot->activity.seconds_spent + get_monotonic_seconds() -
                   current_slot->start_time >
               timeout_seconds;
  }
  void pause() override {
    elapsed_at_pause = get_monotonic_seconds() -
                       current_slot->start_time.exchange(std::numeric_limits<double>::infinity());
  }
  void resume() override { current_slot->start_time = get_monotonic_seconds() - elapsed_at_pause; }

  void finish(const ResultId& id, const Record& record,
              const std::optional<Artifacts>& artifacts) override {
    const std::string encoded_record = encode(record);
    const std::string encoded_artifacts = artifacts ? encode(*artifacts) : "";
    const std::lock_guard lock(mutex_);
    const std::string data_files = encode_changed_data_files();
    const FrameHeader header = {0,
                                {},
                                id,
                                record.status == Status::kFailed ? 1U : 0U,
                                artifacts && !artifacts->is_complete() ? 1U : 0U,
                                encoded_record.size(),
                                encoded_artifacts.size(),
                                data_files.size()};
    std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
    frame.append(encoded_record).append(encoded_artifacts).append(data_files);
    ChildProcess::send(pipe_, frame);
  }

  void send_message(const Message& message) {
    const FrameHeader header = {1, message.level, {}, 0, 0, message.text.size(), 0, 0};
    const std::lock_guard lock(mutex_);
    ChildProcess::send(
        pipe_, std::string(reinterpret_cast<const char*>(&header), sizeof header) + message.text);
  }

 private:
  std::string encode_changed_data_files() {
    const std::size_t generation = get_data_file_generation();
    if (std::exchange(sent_generation_, generation) == generation) return "";
    std::vector<FileHashes> files;
    for (const ScriptRevision& script : manifest_.scripts)
      files.push_back(get_data_files(script.plugin));
    return encode(files);
  }

  static inline thread_local ActivitySlot* current_slot = nullptr;
  static inline thread_local double elapsed_at_pause = 0;

  const Manifest& manifest_;
  std::size_t sent_generation_ = 0;
  ActivitySlot* slots_;
  int pipe_;
  std::mutex mutex_;
};

WorkerProcess::WorkerProcess(const Plan& plan, std::span<const TrainingJob> jobs,
                             const ResultMask& pending, std::size_t job_concurrency,
                             double cell_timeout)
    : slot_count_(job_concurrency),
      slots_(allocate_shared_memory<ActivitySlot>(slot_count_)),
      inference_count_(allocate_shared_memory<std::atomic<std::size_t>>(1)),
      child_([&](int pipe) {
        // The supervisor decides when to stop.
        std::signal(SIGINT, SIG_IGN);
        std::signal(SIGTERM, SIG_IGN);
        set_inference_counter(*inference_count_);
        CellTimer::timeout_seconds = cell_timeout;
        Reporter reporter(plan.manifest(), slots_.get(), pipe);
        const ScopedConsoleSink sink([&](const ConsoleEvent& event) {
          if (const auto* message = std::get_if<Message>(&event)) reporter.send_message(*message);
        });
        try {
          compute_jobs(plan, jobs, pending, job_concurrency, reporter);
        } catch (const std::exception& error) {
          reporter.send_message({Message::Level::kError, error.what()});
          std::_Exit(1);
        }
        stop_interpreters();
      }) {
  disown_interpreters();
}

bool WorkerProcess::receive(const std::function<void(const Result&)>& on_result) {
  // Batch small results: waking for each one would preempt a worker thread.
  constexpr std::size_t kSmallReadSize = 1 << 14;
  if (0 < last_read_size_ && last_read_size_ < kSmallReadSize)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const std::size_t previous_size = receive_buffer_.size();
  const bool is_open = child_.receive(receive_buffer_, 100);
  last_read_size_ = receive_buffer_.size() - previous_size;
  std::string_view unread = receive_buffer_;
  FrameHeader header{};
  while (unread.size() >= sizeof header) {
    std::memcpy(&header, unread.data(), sizeof header);
    const std::string_view payload = unread.substr(sizeof header);
    const std::size_t result_size = header.record_size + header.artifacts_size;
    if (payload.size() < result_size + header.data_files_size) break;
    if (header.is_message != 0) {
      emit_console_event(
          Message{header.message_level, std::string(payload.substr(0, header.record_size))});
    } else {
      on_result({header.id, header.is_failed != 0, header.lacks_artifacts != 0,
                 payload.substr(0, header.record_size),
                 payload.substr(header.record_size, header.artifacts_size),
                 payload.substr(result_size, header.data_files_size)});
    }
    unread = payload.substr(result_size + header.data_files_size);
  }
  receive_buffer_.erase(0, receive_buffer_.size() - unread.size());
  return is_open;
}

std::vector<WorkerProcess::RunningActivity> WorkerProcess::list_running_activities() const {
  std::vector<RunningActivity> result;
  for (const ActivitySlot& slot : std::span(slots_.get(), slot_count_)) {
    const double start_time = slot.start_time;
    const Activity activity = slot.activity;
    if (start_time != 0 && start_time == slot.start_time) {
      result.push_back({activity, activity.seconds_spent + get_monotonic_seconds() - start_time});
    }
  }
  return result;
}

}  // namespace facelab
