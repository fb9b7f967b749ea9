#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace facelab {

/// Removes leading and trailing whitespace, including no-break spaces (U+00A0).
std::string_view trim(std::string_view text);
/// Converts the ASCII letters of `text` to lowercase.
std::string to_lowercase(std::string_view text);
/// Splits `text` at each `separator`, and keeps empty parts. Empty text has no parts.
std::vector<std::string> split(std::string_view text, char separator);
/// Splits `text` at LF, CR and CRLF. Element i is line i + 1, and is a view into `text`.
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

/// Joins the first `max_count` items, and appends the number of the others: `a, b and 3 more`.
std::string join_truncated(std::span<const std::string> items, std::size_t max_count = 8);

/// Formats `count` with the singular or plural of `noun`: `1 image`, `2 images`, `3 classes`.
std::string pluralize(std::size_t count, std::string_view noun);

/// Parses all of `text` as a finite decimal number, independently of the locale. Returns nullopt on
/// failure. It is inlined because it is called for every cell of a table, and returning an optional
/// from a call costs half as much as the parsing.
[[gnu::always_inline]] inline std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Compares in natural sort order, in which runs of digits compare numerically: `s2` < `s10`.
bool natural_less(std::string_view a, std::string_view b);

/// Returns ` Did you mean 'x'?` for the element of `candidates` that has the smallest edit distance
/// to `word`, or an empty string if none is close.
std::string format_suggestion(std::string_view word, std::span<const std::string> candidates);

/// Returns `name` in Unicode normalization form C, so that names compare equal however their
/// accents are encoded. If `name` is not valid UTF-8, its non-ASCII bytes are percent-encoded
/// (`%FC`).
std::string normalize_unicode(std::string_view name);

/// Returns `bytes` without a leading byte order mark. Throws InputError, naming the file `source`
/// and the line, if `bytes` is not valid UTF-8 or contains a null character.
std::string decode_text(std::string bytes, std::string_view source);

}  // namespace facelab
