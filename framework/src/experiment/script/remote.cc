#include "experiment/script/remote.h"

#include <fstream>
#include <map>

#include "common/support/cell_clock.h"
#include "experiment/script/script.h"
#include "facelab/error.h"
#include "facelab/parallel.h"
#include "facelab/stopwatch.h"

namespace facelab {
namespace {

/// Scripts in different directories use different interpreters, since their local modules may have
/// the same names. The path is that directory or, for a script with `single_process`, its file.
using PoolKey = std::pair<Language, std::filesystem::path>;

struct InterpreterPool {
  std::mutex mutex;
  std::multimap<PoolKey, std::unique_ptr<Interpreter>> idle;
  /// For each script with `single_process`: held while its interpreter is out of the pool.
  std::map<PoolKey, std::mutex> call_mutexes;
};

InterpreterPool& get_interpreter_pool() {
  static InterpreterPool pool;
  return pool;
}

/// Takes an idle interpreter from the pool, or starts one. It returns to the pool when the last
/// copy of the pointer is destroyed.
std::shared_ptr<Interpreter> acquire_interpreter(const PoolKey& pool_key,
                                                 bool is_multithreaded = false) {
  const std::lock_guard lock(get_interpreter_pool().mutex);
  auto found = get_interpreter_pool().idle.extract(pool_key);
  return {found ? found.mapped().release() : new Interpreter(pool_key.first, is_multithreaded),
          [pool_key](Interpreter* released) {
            std::unique_ptr<Interpreter> owned(released);
            const std::lock_guard release_lock(get_interpreter_pool().mutex);
            if (owned->is_alive()) get_interpreter_pool().idle.emplace(pool_key, std::move(owned));
          }};
}

std::unique_lock<std::mutex> lock_single_interpreter(const PoolKey& pool_key) {
  const ScopedClockPause clock_pause;
  std::unique_lock pool_lock(get_interpreter_pool().mutex);
  std::mutex& call_mutex = get_interpreter_pool().call_mutexes[pool_key];
  pool_lock.unlock();
  return std::unique_lock(call_mutex);
}

/// Applies the cell timeout to a single call, on a thread that has no timer. The threads that wait
/// for that call have paused theirs, so nothing else would interrupt it.
class ScopedCallTimer final : public CellTimer {
 public:
  ScopedCallTimer() { current = this; }
  ~ScopedCallTimer() override { current = nullptr; }
  ScopedCallTimer(const ScopedCallTimer&) = delete;
  ScopedCallTimer& operator=(const ScopedCallTimer&) = delete;

  bool has_timed_out() const override {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return timeout_seconds > 0 && elapsed.count() > timeout_seconds;
  }
  void pause() override { elapsed_at_pause_ = std::chrono::steady_clock::now() - start_; }
  void resume() override { start_ = std::chrono::steady_clock::now() - elapsed_at_pause_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::duration elapsed_at_pause_{};
};

/// Whether the Python source `file` contains `single_process` outside comments.
bool mentions_single_process(const std::filesystem::path& file) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.substr(0, line.find('#')).contains("single_process")) return true;
  }
  return false;
}

std::atomic<bool> has_loaded_script = false;
std::size_t prestart_count = 0;

}  // namespace

bool has_scripts() { return has_loaded_script; }

void set_prestarted_interpreter_count(std::size_t count) { prestart_count = count; }

void disown_interpreters() {
  for (const auto& [pool_key, interpreter] : get_interpreter_pool().idle) interpreter->disown();
  get_interpreter_pool().idle.clear();
}

void stop_interpreters() {
  const std::lock_guard lock(get_interpreter_pool().mutex);
  get_interpreter_pool().idle.clear();
}

RemoteScript::RemoteScript(const std::filesystem::path& file, std::string kind)
    : file_(std::filesystem::canonical(file)),
      kind_(std::move(kind)),
      language_(file.extension() == ".py" ? Language::kPython : Language::kMatlab) {
  has_loaded_script = true;
  auto& idle = get_interpreter_pool().idle;
  // Executing the script may load its model, so `single_process` is predicted from the source.
  // After a wrong prediction the interpreters have the wrong thread limit, and are not kept.
  const bool expects_single_process = mentions_single_process(file_);
  const PoolKey pool_key(language_, expects_single_process ? file_ : file_.parent_path());
  idle.erase({language_, file_});  // It has an earlier load of this script.
  std::size_t idle_count = idle.contains(pool_key) ? 0 : prestart_count;
  if (expects_single_process) idle_count = std::min<std::size_t>(idle_count, 1);
  auto interpreters = describe_script(std::max<std::size_t>(idle_count, 1), expects_single_process);
  for (std::size_t i = 0; i < idle_count && is_single_process() == expects_single_process; ++i)
    idle.emplace(pool_key, std::move(interpreters[i]));
  content_hash_ = compute_content_hash();
  record_file_access(declarations_);
}

std::vector<std::unique_ptr<Interpreter>> RemoteScript::describe_script(std::size_t count,
                                                                        bool is_multithreaded) {
  std::vector<std::unique_ptr<Interpreter>> interpreters(count);
  parallel_for(count, [&](std::size_t i) {
    interpreters[i] = std::make_unique<Interpreter>(language_, is_multithreaded);
    Json description = call(*interpreters[i], {{"task", "describe"}}).fields;
    interpreters[i]->mark_loaded(file_);
    if (i == 0) declarations_ = std::move(description);
  });
  return interpreters;
}

Dependencies RemoteScript::list_dependencies() const {
  namespace fs = std::filesystem;
  const fs::path server_directory = fs::canonical(get_server_path(language_)).parent_path();
  Dependencies dependencies;
  declarations_.at("versions").get_to(dependencies.versions);
  for (const Json& name : declarations_.at("files")) {
    const fs::path path = fs::canonical(name.get<std::string>());
    const bool is_library = path.parent_path() == server_directory ||
                            std::ranges::contains(path, fs::path("site-packages")) ||
                            std::ranges::contains(path, fs::path("dist-packages"));
    if (is_library && path != file_) continue;
    const fs::path relative = path.lexically_relative(file_.parent_path());
    dependencies.sources[*relative.begin() == ".." ? path : relative] = hash_file(path);
  }
  return dependencies;
}

void RemoteScript::record_file_access(const Json& reply) const {
  // Until `content_hash_` is set, the reply is to `describe`, which the constructor records itself.
  if (content_hash_ == Key() || !reply.contains("input_files")) return;
  FileHashes files;
  for (const Json& path : reply.at("input_files")) files[path.get<std::string>()] = {};
  for (const Json& path : reply.at("output_files")) files[path.get<std::string>()] = kOutputFile;
  record_data_files(content_hash_, rehash_files(files));
}

Key RemoteScript::compute_content_hash() const {
  Key key = Key().with(declarations_.at("versions").dump());
  std::vector<Key> files;  // Only contents are hashed, so that the directory can be moved.
  for (const Json& name : declarations_.at("files"))
    files.push_back(hash_file(name.get<std::string>()));
  std::ranges::sort(files);
  return key.with(files);
}

void RemoteScript::load_into(Interpreter& interpreter) const {
  const ScopedClockPause clock_pause;
  call(interpreter, {{"task", "load"}, {"files", declarations_.at("files")}});
  if (compute_content_hash() != content_hash_)
    fail("{}, or a file that it uses, changed during the run. Run again", file_.string());
  interpreter.mark_loaded(file_);
}

std::shared_ptr<Interpreter> RemoteScript::get_interpreter() const {
  thread_local std::map<PoolKey, std::weak_ptr<Interpreter>> thread_interpreters;
  const PoolKey pool_key(language_, file_.parent_path());
  std::shared_ptr<Interpreter> found = thread_interpreters[pool_key].lock();
  if (!found || !found->is_alive())
    thread_interpreters[pool_key] = found = acquire_interpreter(pool_key);
  if (!found->has_loaded(file_)) load_into(*found);
  return found;
}

Reply RemoteScript::call(Interpreter& interpreter, Json request,
                         const std::vector<RequestArray>& arrays) const {
  request["script"] = file_.string();
  request["kind"] = kind_;
  Reply reply = interpreter.call(std::move(request), arrays);
  record_file_access(reply.fields);
  return reply;
}

arma::mat RemoteScript::extract_features(Json request, RequestArray samples) const {
  if (!is_single_process()) return call(*get_interpreter(), std::move(request), {samples}).values;
  const PoolKey pool_key(language_, file_);
  const std::unique_lock lock = lock_single_interpreter(pool_key);
  const std::shared_ptr<Interpreter> interpreter = acquire_interpreter(pool_key, true);
  if (!interpreter->has_loaded(file_)) load_into(*interpreter);
  std::optional<ScopedCallTimer> call_timer;
  if (CellTimer::current == nullptr) call_timer.emplace();
  return call(*interpreter, std::move(request), {samples}).values;
}

Reply RemoteScript::call_in_new_interpreter(Json request) const {
  Interpreter temporary(language_);
  load_into(temporary);
  return call(temporary, std::move(request));
}

RemoteModel::RemoteModel(const RemoteScript& remote, Json request, const arma::mat& samples,
                         const arma::uvec& labels)
    : remote_(remote), request_(std::move(request)), samples_(samples), labels_(labels) {
  static std::atomic<std::uint64_t> count = 0;
  request_["model"] = id_ = ++count;
  fit();
}

RemoteModel::~RemoteModel() { interpreter_->release_model(id_); }

void RemoteModel::fit() {
  interpreter_ = remote_.get_interpreter();
  const auto labels = arma::conv_to<arma::mat>::from(labels_.t());
  basis_ = remote_.call(*interpreter_, request_, {&samples_, &labels}).values;
}

arma::mat RemoteModel::apply(const arma::mat& probes) {
  const std::lock_guard lock(mutex_);
  if (!interpreter_->is_alive()) {
    const Stopwatch excluded_time;
    fit();
  }
  Json request = request_;
  request["task"] = "apply";
  return remote_.call(*interpreter_, std::move(request), {&probes}).values;
}

}  // namespace facelab
