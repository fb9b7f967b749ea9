#include "app/events.h"

#include <charconv>

#include "common/support/stop_requests.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

bool is_source_file(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_regular_file(path, ignored);
}

/// The inverse of format_diagnostic(). InputError is part of the plugin interface and carries only
/// text, so the location is its prefix. Each `: ` is tried, since a path may contain one.
Diagnostic parse_diagnostic(const std::string& text) {
  for (std::size_t end = text.find(": "); end != std::string::npos;
       end = text.find(": ", end + 1)) {
    const std::string location = text.substr(0, end);
    const std::string message = text.substr(end + 2);
    if (is_source_file(location)) return {message, location};
    const std::size_t colon = location.rfind(':');
    if (colon == std::string::npos) continue;
    const std::string file = location.substr(0, colon);
    const std::string digits = location.substr(colon + 1);
    int line = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), line);
    if (line > 0 && digits == std::to_string(line) && is_source_file(file))
      return {message, file, line};
  }
  return {text};
}

}  // namespace

ConsoleSink make_console_sink(Observer observer) {
  return [notify = std::move(observer)](const ConsoleEvent& event) {
    std::visit([&](const auto& alternative) { notify(alternative); }, event);
  };
}

RunError to_run_error(const std::exception& exception) {
  if (dynamic_cast<const Stopped*>(&exception) != nullptr) {
    // Only the report throws Stopped; the supervisor returns the signal.
    return {RunError::Kind::kStopped,
            {{"Stopped. The results are stored, and 'facelab report' writes their report."}},
            get_stop_signal()};
  }
  const bool is_input_error = dynamic_cast<const InputError*>(&exception) != nullptr;
  RunError error{is_input_error ? RunError::Kind::kInvalidInput : RunError::Kind::kFailure, {}};
  for (const std::string& line : split(exception.what(), '\n'))
    error.diagnostics.push_back(parse_diagnostic(line));
  return error;
}

std::string format_diagnostic(const Diagnostic& diagnostic) {
  const auto& [message, file, line] = diagnostic;
  if (file.empty()) return message;
  return line > 0 ? fmt::format("{}:{}: {}", file.string(), line, message)
                  : fmt::format("{}: {}", file.string(), message);
}

}  // namespace facelab
