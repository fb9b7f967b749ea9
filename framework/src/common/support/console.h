#pragma once

// Messages and progress for the user. Every layer reports them through these functions, and the
// installed ConsoleSink decides where they go.

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace facelab {

struct Message {
  enum class Level {
    kOutput,  ///< Text for standard output, such as a table. It includes its line breaks.
    kInfo,
    kWarning,
    kError,  ///< An uncaught exception in a child process.
  };

  Level level = Level::kInfo;
  std::string text;
};

struct ProgressUpdate {
  std::string title;
  double fraction = 0;  ///< Of the work that is complete, in [0, 1].
  double elapsed_seconds = 0;
  bool is_last = false;            ///< The task has ended, whether or not it is complete.
  double remaining_seconds = NAN;  ///< NaN if unknown.
  double items_per_second = 0;
  std::string item_name{};  ///< A plural noun, such as `images`.
};

using ConsoleEvent = std::variant<Message, ProgressUpdate>;
using ConsoleSink = std::function<void(const ConsoleEvent&)>;

/// The default sink. Writes Level::kOutput to standard output and the rest to standard error. Draws
/// a progress bar if standard error is a terminal or $FACELAB_PROGRESS is set, and otherwise writes
/// a line of progress every minute.
void print_console_event(const ConsoleEvent& event);

/// Installs `sink` for the whole process, and restores the previous sink on destruction.
class ScopedConsoleSink {
 public:
  explicit ScopedConsoleSink(ConsoleSink sink);
  ~ScopedConsoleSink();
  ScopedConsoleSink(const ScopedConsoleSink&) = delete;
  ScopedConsoleSink& operator=(const ScopedConsoleSink&) = delete;

 private:
  ConsoleSink previous_;
};

/// Passes `event` to the installed sink. Thread-safe: calls to the sink are serialized.
void emit_console_event(const ConsoleEvent& event);

void warn(std::string_view message);
void inform(std::string_view message);

/// Like fmt::print(), but emits the text as a message of Level::kOutput.
template <class... Args>
void print_output(fmt::format_string<Args...> format, Args&&... args) {
  emit_console_event(
      Message{Message::Level::kOutput, fmt::format(format, std::forward<Args>(args)...)});
}

/// Prints `rows` in aligned columns with print_output(). Columns from the index
/// `first_right_aligned` on are right-aligned.
void print_columns(const std::vector<std::vector<std::string>>& rows,
                   std::size_t first_right_aligned = std::string::npos);

/// Formats a size in decimal units, as in `500 MB` or `1.2 GB`.
std::string format_bytes(double bytes);

/// Parses a size such as `500M` or `8GB`, in powers of 1024. Throws an InputError that names
/// `option_name` if `value` is invalid.
double parse_bytes(const std::string& value, std::string_view option_name);

std::string format_duration(double seconds);

/// Returns the number of code points in UTF-8 `text`.
std::size_t count_code_points(std::string_view text);

/// Splits `text` into lines of at most `width` code points: at spaces, or inside longer words.
std::vector<std::string> wrap_text(std::string_view text, std::size_t width);

}  // namespace facelab
