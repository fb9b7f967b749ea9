#pragma once

#include <string>
#include <vector>

namespace facelab {

using CsvRow = std::vector<std::string>;

/// Formats one RFC 4180 record, including its CRLF. To prevent formula injection, a cell that a
/// spreadsheet would evaluate is prefixed with `'`.
std::string format_csv_line(const CsvRow& cells);

/// Removes the `'` prefix that format_csv_line() adds to a formula.
std::string unescape_formula(const std::string& cell);

}  // namespace facelab
