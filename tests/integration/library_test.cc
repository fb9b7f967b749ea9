// run_experiment() is called in this process, and starts worker processes and interpreters.

#include <unistd.h>

#include <csignal>

#include "app/run_experiment.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

constexpr std::string_view kSmallGrid =
    "datasets: {synthetic: {people: 6, size: 14x16}}\n"
    "protocol: {holdout: {repeats: 2}}\n";

/// Redirects a file descriptor to memory until destruction.
class DescriptorCapture {
 public:
  explicit DescriptorCapture(int target) : target_(target), original_(dup(target)) {
    std::fflush(nullptr);
    dup2(file_.number(), target_);
  }
  ~DescriptorCapture() { dup2(original_.number(), target_); }
  DescriptorCapture(const DescriptorCapture&) = delete;
  DescriptorCapture& operator=(const DescriptorCapture&) = delete;

  std::string read() const {
    std::fflush(nullptr);
    return file_.read_all();
  }

 private:
  int target_;
  FileDescriptor original_;
  MemoryFile file_;
};

struct RecordedRun {
  RunOutcome outcome;
  std::vector<Event> events;
  std::string printed_text;

  template <class T>
  std::vector<T> select_events() const {
    std::vector<T> selected;
    for (const Event& event : events) {
      if (const T* match = std::get_if<T>(&event)) selected.push_back(*match);
    }
    return selected;
  }

  std::string join_messages(Message::Level level) const {
    std::string text;
    for (const Message& message : select_events<Message>()) {
      if (message.level == level) text += message.text;
    }
    return text;
  }
};

/// Runs `yaml` in this process, into the directory `out`. `observer` also receives each event.
RecordedRun record_run(const Workspace& workspace, const std::string& yaml,
                       const Observer& observer = {}) {
  workspace.write("e.yaml", yaml);
  RunOptions options;
  options.plan.thread_count = 2;
  if (fs::exists(workspace.path("plugins")))
    options.plan.plugin_directories = {workspace.path("plugins")};
  options.output_directory = workspace.path("out");
  options.writes_full_report = false;
  const DescriptorCapture standard_output(STDOUT_FILENO);
  const DescriptorCapture standard_error(STDERR_FILENO);
  RecordedRun run;
  run.outcome = run_experiment(workspace.path("e.yaml"), options, [&](const Event& event) {
    run.events.push_back(event);
    if (observer) observer(event);
  });
  run.printed_text = standard_output.read() + standard_error.read();
  return run;
}

std::string make_small_experiment(std::string_view methods) {
  return fmt::format("{}methods: {}\n", kSmallGrid, methods);
}

TEST_CASE("run_experiment reports events and counts, and prints nothing") {
  const Workspace workspace;
  const RecordedRun run = record_run(workspace, make_small_experiment("[dcv, eigenfaces]"));
  REQUIRE_FALSE(run.outcome.error);
  CHECK_FALSE(run.outcome.has_failures);
  CHECK(run.outcome.output_directory == workspace.path("out"));
  CHECK(run.outcome.counts.total == 4);
  CHECK(run.outcome.counts.computed == 4);
  CHECK(workspace.read_rows("out/results.csv").size() == 4);
  CHECK(std::get<DatasetLoaded>(run.events.at(0)).name == "synthetic");
  CHECK(run.select_events<ComputationFinished>().at(0).counts.computed == 4);
  CHECK_CONTAINS(run.join_messages(Message::Level::kOutput), "results.csv");
  CHECK(run.printed_text.empty());

  const RecordedRun rerun = record_run(workspace, make_small_experiment("[dcv, eigenfaces]"));
  CHECK(rerun.outcome.counts.reused == 4);
  CHECK(rerun.outcome.counts.computed == 0);
}

TEST_CASE("run_experiment returns each validation error with its file and line") {
  const Workspace workspace;
  const RecordedRun run =
      record_run(workspace, make_small_experiment("\n  - dvc\n  - dcv\n  - lad"));
  REQUIRE(run.outcome.error);
  const RunError& error = run.outcome.error.value();
  CHECK(error.kind == RunError::Kind::kInvalidInput);
  REQUIRE(error.diagnostics.size() == 2);
  CHECK(error.diagnostics[0].file == workspace.path("e.yaml"));
  CHECK(error.diagnostics[0].line == 4);
  CHECK(error.diagnostics[0].message.starts_with("'dvc'"));
  CHECK(error.diagnostics[1].line == 6);
  REQUIRE(run.events.size() == 1);
  CHECK(std::holds_alternative<RunError>(run.events[0]));
  CHECK(run.printed_text.empty());
  CHECK_FALSE(fs::exists(workspace.path("out")));
}

TEST_CASE("run_experiment reports failed cells without ending the run") {
  const Workspace workspace;
  workspace.write("plugins/broken.py",
                  "# facelab method: broken\ndef fit(X, y):\n    raise ValueError('singular')\n");
  const RecordedRun run = record_run(workspace, make_small_experiment("[broken, dcv]"));
  REQUIRE_FALSE(run.outcome.error);
  CHECK(run.outcome.has_failures);
  CHECK(run.outcome.counts.failed == 2);
  const std::vector<CellFailure> failures = run.select_events<CellFailure>();
  REQUIRE(failures.size() == 1);
  CHECK(failures[0].method == "broken");
  CHECK(failures[0].cell_count == 1);
  CHECK_CONTAINS(failures[0].reason, "singular");
}

TEST_CASE("A warning in the worker process is delivered to the observer") {
  const Workspace workspace;
  workspace.write("file", "");  // A cache directory cannot be created under a regular file.
  workspace.write(
      "plugins/slow.py",
      "# facelab preprocessor: slow\nimport time\nis_costly = True\n"
      "def extract(images):\n    time.sleep(0.3)\n    return images.reshape(len(images), -1)\n");
  const std::string cache_home = get_environment_variable("XDG_CACHE_HOME").value_or("");
  setenv("XDG_CACHE_HOME", workspace.path("file").c_str(), 1);
  const RecordedRun run = record_run(workspace, make_small_experiment("dcv\npreprocess: slow"));
  setenv("XDG_CACHE_HOME", cache_home.c_str(), 1);
  REQUIRE_FALSE(run.outcome.error);
  CHECK_CONTAINS(run.join_messages(Message::Level::kWarning), workspace.path("file").string());
  CHECK(run.printed_text.empty());
  const std::vector<ProgressUpdate> updates = run.select_events<ProgressUpdate>();
  REQUIRE(updates.size() >= 2);
  CHECK(updates.back().is_last);
}

TEST_CASE("A stopped run returns its signal, and does not stop the next run") {
  const Workspace workspace;
  const RecordedRun run = record_run(
      workspace, "datasets: synthetic\nprotocol: {holdout: {repeats: 1000}}\nmethods: [dcv, lda]\n",
      [](const Event& event) {
        const auto* update = std::get_if<ProgressUpdate>(&event);
        if (update != nullptr && !update->is_last) std::raise(SIGINT);
      });
  REQUIRE(run.outcome.error);
  CHECK(run.outcome.error.value().kind == RunError::Kind::kStopped);
  CHECK(run.outcome.error.value().signal == SIGINT);
  CHECK(run.outcome.counts.computed < run.outcome.counts.total);

  CHECK_FALSE(record_run(workspace, make_small_experiment("dcv")).outcome.error);
}

}  // namespace
}  // namespace facelab::test
