#include "facelab/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utf8proc.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <memory>
#include <numeric>

#include "facelab/error.h"
#include "facelab/types.h"

namespace facelab {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

/// Returns whether every byte is in the range [1, 127].
FACELAB_VECTORIZED bool is_plain_ascii(std::string_view text) {
  std::int8_t min_byte = 1;
  for (const char byte : text) min_byte = std::min(min_byte, static_cast<std::int8_t>(byte));
  return min_byte > 0;
}

/// Removes the leading run of digits from `text`, and returns it without its leading zeros.
std::string_view consume_digits(std::string_view& text) {
  const std::string_view digits = {text.begin(), std::ranges::find_if_not(text, is_digit)};
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

/// Returns the Levenshtein distance, except that a transposition counts as one edit.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char character : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substitution_cost = diagonal + (character == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution_cost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back() == 2 && std::ranges::is_permutation(a, b) ? 1 : row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (std::size_t previous_size = 0; previous_size != text.size();) {
    previous_size = text.size();
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

std::string to_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  if (!text.empty()) boost::split(parts, text, [separator](char c) { return c == separator; });
  return parts;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

std::string join_truncated(std::span<const std::string> items, std::size_t max_count) {
  if (items.size() <= max_count) return join(items);
  return fmt::format("{} and {} more", join(items.first(max_count)), items.size() - max_count);
}

std::string pluralize(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

bool natural_less(std::string_view a, std::string_view b) {
  std::size_t prefix_length = std::ranges::mismatch(a, b).in1 - a.begin();
  while (prefix_length > 0 && is_digit(a[prefix_length - 1])) --prefix_length;
  std::string_view a_suffix = a.substr(prefix_length);
  std::string_view b_suffix = b.substr(prefix_length);
  while (!a_suffix.empty() && !b_suffix.empty()) {
    if (is_digit(a_suffix[0]) && is_digit(b_suffix[0])) {
      const std::string_view a_digits = consume_digits(a_suffix);
      const std::string_view b_digits = consume_digits(b_suffix);
      if (a_digits != b_digits)
        return a_digits.size() != b_digits.size() ? a_digits.size() < b_digits.size()
                                                  : a_digits < b_digits;
    } else if (a_suffix[0] != b_suffix[0]) {
      return a_suffix < b_suffix;
    } else {
      a_suffix.remove_prefix(1);
      b_suffix.remove_prefix(1);
    }
  }
  return a_suffix.size() != b_suffix.size() ? a_suffix.empty() : a < b;
}

std::string format_suggestion(std::string_view word, std::span<const std::string> candidates) {
  const std::string query = to_lowercase(word.substr(0, 80));
  const std::string* nearest = nullptr;
  std::size_t min_distance = query.size() / 3 + 2;
  for (const std::string& name : candidates) {
    const std::string lowercase_name = to_lowercase(name);
    const bool is_substring = query.size() > 2 && lowercase_name.contains(query);
    const std::size_t distance =
        std::min(compute_edit_distance(query, lowercase_name), is_substring ? 2 : min_distance);
    if (distance < min_distance) {
      min_distance = distance;
      nearest = &name;
    }
  }
  return nearest != nullptr ? fmt::format(" Did you mean '{}'?", *nearest) : "";
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  std::size_t line_feed = text.find('\n');
  std::size_t carriage_return = text.find('\r');
  for (std::size_t start = 0; start < text.size();) {
    if (line_feed < start) line_feed = text.find('\n', start);
    if (carriage_return < start) carriage_return = text.find('\r', start);
    const std::size_t end = std::min({line_feed, carriage_return, text.size()});
    lines.push_back(text.substr(start, end - start));
    start = end + (line_feed == end + 1 ? 2 : 1);
  }
  return lines;
}

std::string normalize_unicode(std::string_view name) {
  const auto is_ascii = [](unsigned char byte) { return byte < 128; };
  std::string normalized(name);
  if (std::ranges::all_of(name, is_ascii)) return normalized;
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(normalized.c_str())), std::free);
  if (composed) return reinterpret_cast<const char*>(composed.get());
  normalized.clear();
  for (const unsigned char byte : name) {
    normalized +=
        is_ascii(byte) ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return normalized;
}

std::string decode_text(std::string bytes, std::string_view source) {
  namespace utf = boost::locale::utf;
  if (bytes.starts_with("\ufeff")) bytes.erase(0, 3);
  if (is_plain_ascii(bytes)) return bytes;
  for (auto iterator = bytes.cbegin(); iterator != bytes.cend();) {
    const utf::code_point code_point = utf::utf_traits<char>::decode(iterator, bytes.cend());
    if (code_point == 0 || code_point == utf::illegal || code_point == utf::incomplete) {
      refuse("{}:{}: the file is not UTF-8 text. Save the file as UTF-8 (in Excel: CSV UTF-8).",
             source, std::count(bytes.cbegin(), iterator - 1, '\n') + 1);
    }
  }
  return bytes;
}

}  // namespace facelab
