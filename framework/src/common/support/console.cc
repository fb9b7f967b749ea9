#include "common/support/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "common/support/machine.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {
namespace {

std::mutex console_sink_mutex;
ConsoleSink console_sink = print_console_event;

bool starts_code_point(char byte) { return (byte & 0xc0) != 0x80; }

void write_to_console(const Message& message) {
  switch (message.level) {
    case Message::Level::kOutput:
      return fmt::print("{}", message.text);
    case Message::Level::kInfo:
      return fmt::print(stderr, "{}\n", message.text);
    case Message::Level::kWarning:
      return fmt::print(stderr, "warning: {}\n", message.text);
    case Message::Level::kError:
      return fmt::print(stderr, "error: {}\n", message.text);
  }
}

std::string format_progress(const ProgressUpdate& update) {
  std::string text = fmt::format("{:.0f}%", std::floor(100 * update.fraction));
  if (const double rate = update.items_per_second; rate > 0)
    text += fmt::format(", {:.{}f} {}/s", rate, rate < 10 ? 1 : 0, update.item_name);
  if (!std::isnan(update.remaining_seconds))
    text += fmt::format(", {} left", format_duration(update.remaining_seconds));
  return text;
}

void write_to_console(const ProgressUpdate& update) {
  constexpr int kBarWidth = 30;
  constexpr double kLogIntervalSeconds = 60;
  static const bool draws_bar =
      isatty(STDERR_FILENO) != 0 || get_environment_variable("FACELAB_PROGRESS");
  static double last_logged_seconds = 0;
  if (update.is_last) {
    last_logged_seconds = 0;
    if (draws_bar) std::fputs("\r\033[K", stderr);
  } else if (draws_bar) {
    fmt::print(stderr, "\r{} [{:<{}}] {}\033[K", update.title,
               std::string(static_cast<std::size_t>(update.fraction * kBarWidth), '#'), kBarWidth,
               format_progress(update));
  } else if (update.elapsed_seconds >= last_logged_seconds + kLogIntervalSeconds) {
    last_logged_seconds = update.elapsed_seconds;
    fmt::print(stderr, "{}: {}\n", update.title, format_progress(update));
  }
}

}  // namespace

void print_console_event(const ConsoleEvent& event) {
  std::visit([](const auto& alternative) { write_to_console(alternative); }, event);
}

ScopedConsoleSink::ScopedConsoleSink(ConsoleSink sink) {
  const std::lock_guard lock(console_sink_mutex);
  previous_ = std::exchange(console_sink, std::move(sink));
}

ScopedConsoleSink::~ScopedConsoleSink() {
  const std::lock_guard lock(console_sink_mutex);
  console_sink = std::move(previous_);
}

void emit_console_event(const ConsoleEvent& event) {
  const std::lock_guard lock(console_sink_mutex);
  console_sink(event);
}

void warn(std::string_view message) {
  emit_console_event(Message{Message::Level::kWarning, std::string(message)});
}

void inform(std::string_view message) {
  emit_console_event(Message{Message::Level::kInfo, std::string(message)});
}

std::string format_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", std::ceil(bytes / 1e6))
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

double parse_bytes(const std::string& value, std::string_view option_name) {
  std::string text = to_lowercase(value);
  if (text.ends_with('b')) text.pop_back();
  const std::size_t power =
      text.empty() ? std::string::npos : std::string_view("kmgt").find(text.back());
  const double number = parse_number(text.substr(0, text.size() - 1)).value_or(0);
  if (power == std::string::npos || number <= 0) {
    refuse("{} must be a size like 500M or 8G, not '{}'.", option_name, value);
  }
  return number * std::pow(1024, power + 1);
}

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

std::size_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, starts_code_point);
}

std::vector<std::string> wrap_text(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (count_code_points(text) > width) {
    std::size_t end = 0;
    for (std::size_t count = 0; !starts_code_point(text[end]) || count++ < width;) ++end;
    const std::size_t space = text.rfind(' ', end);
    if (space != std::string_view::npos && space > 0) end = space;
    lines.emplace_back(text.substr(0, end));
    text = trim(text.substr(end));
  }
  lines.emplace_back(text);
  return lines;
}

void print_columns(const std::vector<std::vector<std::string>>& rows,
                   std::size_t first_right_aligned) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], count_code_points(row[i]));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_code_points(row[i]), ' ');
      line += "  " + (i >= first_right_aligned ? padding + row[i] : row[i] + padding);
    }
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    print_output("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace facelab
