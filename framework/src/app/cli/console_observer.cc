#include "app/cli/console_observer.h"

#include <fcntl.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "common/support/machine.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

std::FILE* event_stream = nullptr;

struct EventPrinter {
  void operator()(const Message& message) const { print_console_event(message); }
  void operator()(const ProgressUpdate& update) const { print_console_event(update); }
  void operator()(const DatasetLoaded& dataset) const {
    fmt::print(stderr, "{}: {}\n", dataset.name, dataset.description);
  }
  void operator()(const ComputationFinished& event) const {
    fmt::print(stderr, "Computed {} and reused {}, in {}.\n",
               pluralize(event.counts.computed, "result"), event.counts.reused,
               format_duration(event.elapsed_seconds));
  }
  void operator()(const CellFailure& /*failure*/) const {}
  void operator()(const ExportFailure& /*failure*/) const {}
  void operator()(const RunError& error) const {
    std::fflush(stdout);
    for (const Diagnostic& diagnostic : error.diagnostics) {
      fmt::print(stderr, "{}{}\n", error.kind == RunError::Kind::kStopped ? "" : "error: ",
                 format_diagnostic(diagnostic));
    }
  }
};

struct EventSerializer {
  using Json = nlohmann::ordered_json;

  Json operator()(const Message& message) const {
    constexpr std::array kLevelNames = {"output", "info", "warning", "error"};
    return {{"event", "message"},
            {"level", kLevelNames.at(std::to_underlying(message.level))},
            {"text", message.text}};
  }
  Json operator()(const ProgressUpdate& update) const {
    return {{"event", "progress"},
            {"title", update.title},
            {"fraction", update.fraction},
            {"elapsed_seconds", update.elapsed_seconds},
            {"remaining_seconds", update.remaining_seconds},
            {"items_per_second", update.items_per_second},
            {"is_last", update.is_last}};
  }
  Json operator()(const DatasetLoaded& dataset) const {
    return {
        {"event", "dataset_loaded"}, {"name", dataset.name}, {"description", dataset.description}};
  }
  Json operator()(const ComputationFinished& event) const {
    return {{"event", "computation_finished"}, {"total", event.counts.total},
            {"reused", event.counts.reused},   {"computed", event.counts.computed},
            {"failed", event.counts.failed},   {"elapsed_seconds", event.elapsed_seconds}};
  }
  Json operator()(const CellFailure& failure) const {
    return {{"event", "cell_failure"},
            {"method", failure.method},
            {"reason", failure.reason},
            {"cell_count", failure.cell_count}};
  }
  Json operator()(const ExportFailure& failure) const {
    return {{"event", "export_failure"}, {"reason", failure.reason}};
  }
  Json operator()(const RunError& error) const {
    constexpr std::array kKindNames = {"invalid_input", "failure", "stopped"};
    Json diagnostics = Json::array();
    for (const auto& [message, file, line] : error.diagnostics)
      diagnostics.push_back({{"message", message}, {"file", file.string()}, {"line", line}});
    return {{"event", "error"},
            {"kind", kKindNames.at(std::to_underlying(error.kind))},
            {"diagnostics", diagnostics},
            {"signal", error.signal}};
  }
};

}  // namespace

void open_event_stream() {
  const std::optional<std::string> value = get_environment_variable("FACELAB_EVENT_FD");
  if (!value) return;
  unsetenv("FACELAB_EVENT_FD");
  int descriptor = -1;
  std::from_chars(value->data(), value->data() + value->size(), descriptor);
  if (descriptor > 2 && *value == std::to_string(descriptor))
    event_stream = fdopen(descriptor, "w");
  if (event_stream == nullptr) {
    refuse("FACELAB_EVENT_FD must be a file descriptor above 2 that is open for writing; got '{}'.",
           *value);
  }
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

void report_event(const Event& event) {
  if (event_stream != nullptr) {
    // File names and plugins' messages may contain invalid UTF-8.
    const std::string line = std::visit(EventSerializer(), event)
                                 .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
                             "\n";
    std::fputs(line.c_str(), event_stream);
    std::fflush(event_stream);
  }
  std::visit(EventPrinter(), event);
}

}  // namespace facelab
