#include "facelab/sheet.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {

template <class Cells>
void BasicSheet<Cells>::extract_header() {
  if (rows.size() < 2) refuse("{}: the file has a header, but no rows below it.", source);
  const Row header_row = std::move(rows.front());
  rows.erase(rows.begin());
  std::ranges::transform(header_row.cells, std::back_inserter(header), normalize_unicode);
  std::map<std::string, std::size_t> counts;
  for (std::string& name : header) {
    const std::size_t occurrence_index = counts[name]++;
    if (name.empty() || occurrence_index == 0) continue;
    if (column_lines.empty())
      refuse("{}: row {}: two columns are named '{}'.", source, header_row.line, name);
    name += fmt::format(".{}", occurrence_index);
  }
}

template <class Cells>
std::optional<std::size_t> BasicSheet<Cells>::find_column(
    const std::vector<std::string>& names) const {
  const auto canonicalize = [](std::string name) {
    std::ranges::replace(name, ' ', '_');
    return to_lowercase(normalize_unicode(name));
  };
  for (const std::string& name : names) {
    auto found = std::ranges::find(header, name);
    if (found == header.end()) found = std::ranges::find(header, canonicalize(name), canonicalize);
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

template <class Cells>
std::size_t BasicSheet<Cells>::get_column_index(const std::string& name) const {
  if (const auto found = find_column({name})) return *found;
  const double number = parse_number(name).value_or(0);
  if (number >= 1 && number <= static_cast<double>(width()) && number == std::floor(number)) {
    return static_cast<std::size_t>(number) - 1;
  }
  if (header.empty()) {
    refuse("{}: the file has no header, so a column must be a number from 1 to {}; got '{}'.",
           source, width(), name);
  }
  refuse("{}: there is no column '{}'.{} The columns are: {}.", source, name,
         format_suggestion(name, header), join_truncated(header, 12));
}

template <class Cells>
std::vector<typename Cells::value_type> BasicSheet<Cells>::get_column_cells(
    std::size_t column) const {
  std::vector<typename Cells::value_type> cells;
  cells.reserve(rows.size());
  for (const Row& row : rows) cells.push_back(row.cells[column]);
  return cells;
}

template <class Cells>
std::string BasicSheet<Cells>::format_column_name(std::size_t column) const {
  if (!header.empty() && !header[column].empty()) return "'" + header[column] + "'";
  return column_lines.empty() ? fmt::format("column {}", column + 1)
                              : fmt::format("row {}", column_lines[column]);
}

template <class Cells>
std::string BasicSheet<Cells>::format_location(const Row& row, std::size_t column) const {
  const bool is_transposed = !column_lines.empty();
  return fmt::format(
      "{}: row {}, column {}{}", source, is_transposed ? column_lines[column] : row.line,
      is_transposed ? row.line : column + 1, header.empty() ? "" : " (" + header[column] + ")");
}

template <class Cells>
bool BasicSheet<Cells>::Row::is_zero_based_sequence() const {
  std::size_t expected = 0;
  return std::ranges::all_of(
      cells, [&](std::string_view cell) { return cell == std::to_string(expected++); });
}

template struct BasicSheet<std::vector<std::string>>;
template struct BasicSheet<std::span<std::string_view>>;

void SheetView::transpose() {
  const std::span cells = store(std::vector<std::string_view>(width() * rows.size()));
  std::vector<Row> columns;
  for (std::size_t i = 0; i < width(); ++i) {
    const Row& column =
        columns.emplace_back(Row{i + 1, cells.subspan(i * rows.size(), rows.size())});
    for (std::size_t j = 0; j < rows.size(); ++j) column.cells[j] = rows[j].cells[i];
  }
  for (const Row& row : rows) column_lines.push_back(row.line);
  rows = std::move(columns);
}

}  // namespace facelab
