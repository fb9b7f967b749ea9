#include "common/support/csv.h"

#include "facelab/text.h"

namespace facelab {
namespace {

bool looks_like_formula(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of(" \t\r\n'");
  return start != std::string_view::npos && std::string_view("=+-@").contains(cell[start]) &&
         !parse_number(cell);
}

}  // namespace

std::string format_csv_line(const CsvRow& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const std::string text = looks_like_formula(cell) ? "'" + cell : cell;
    // Some spreadsheets also split at semicolons and tabs.
    const bool needs_quotes = text.find_first_of(",;\t\"\r\n") != std::string::npos;
    line += needs_quotes ? '"' + join(split(text, '"'), "\"\"") + '"' : text;
  }
  return line + "\r\n";
}

std::string unescape_formula(const std::string& cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace facelab
