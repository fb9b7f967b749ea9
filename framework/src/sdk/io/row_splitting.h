#pragma once

#include "facelab/sheet.h"

namespace facelab {

/// The unparsed text of a row: one line, or several if a quoted cell contains line breaks.
struct RowText {
  std::size_t line;  ///< The 1-based number of the row's first line.
  std::string_view text;
};

/// Returns the rows of `text` in order, skipping blank lines.
std::vector<RowText> find_rows(std::string_view text);

/// Splits each of `row_texts` at `sheet.delimiter`, and appends the rows that have a nonempty cell
/// to `sheet`. The delimiter ' ' matches any run of spaces and tabs. Stops at a row with a
/// misplaced or unclosed quote, and returns its line number; returns nullopt on success.
std::optional<std::size_t> split_rows(std::span<const RowText> row_texts, SheetView& sheet);

}  // namespace facelab
