#pragma once

// Formats tables as Markdown, HTML and plain text. User-supplied names are always escaped.

#include "report/analysis/tables.h"

namespace facelab {

/// Substitutes the characters in `replacements`, prefixes those in `backslash_escaped` with a
/// backslash, and replaces other control characters with spaces.
std::string escape_text(std::string_view text, const std::map<char, std::string_view>& replacements,
                        std::string_view backslash_escaped);

struct HeaderCell {
  std::string text;
  std::size_t first;  ///< The index of its first column.
  std::size_t span;   ///< The number of columns.
};

/// Returns the merged cells of header row `level`, for the columns in [`first`, `end`).
std::vector<HeaderCell> merge_header_cells(const Table& table, std::size_t level, std::size_t first,
                                           std::size_t end);

std::string escape_html(std::string_view text);

std::string to_markdown(const Table& table);
std::string to_html(const Table& table);
void print_table(const Table& table);

}  // namespace facelab
