// Extracts the table from a delimited text file: detects the delimiter, and removes titles and
// comments.

#include <algorithm>
#include <map>
#include <set>

#include "facelab/error.h"
#include "facelab/files.h"
#include "facelab/sheet.h"
#include "facelab/text.h"
#include "sdk/io/row_splitting.h"

namespace facelab {
namespace {

using Row = SheetView::Row;

std::size_t count_nonempty_cells(const Row& row) {
  return row.cells.size() - std::ranges::count_if(row.cells, &std::string_view::empty);
}

bool is_decimal_number(std::string_view cell) { return parse_decimal(cell).has_value(); }

/// Splits `row_texts` at `delimiter`, up to the first row with a quoting error.
SheetView split_with_delimiter(std::span<const RowText> row_texts, char delimiter) {
  SheetView sheet{{"", delimiter}};
  split_rows(row_texts, sheet);
  return sheet;
}

/// Returns the most frequent row width above 1, and the number of rows that have it; (1, 0) if no
/// row has several cells.
std::pair<std::size_t, std::size_t> find_modal_width(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[row.cells.size()];
  std::pair<std::size_t, std::size_t> mode(1, 0);
  for (const auto& [width, count] : counts) {
    if (width > 1 && count >= mode.second) mode = {width, count};
  }
  return mode;
}

/// Returns whether `rows`, which were split at spaces, form a better table than `best_delimiter`
/// does with its `best_row_count` rows of equal width. Spaces also occur after other delimiters and
/// in titles, so they are preferred only if they give over twice as many rows, or if all commas are
/// decimal commas.
bool prefers_spaces(const std::vector<Row>& rows, char best_delimiter, std::size_t best_row_count) {
  const std::size_t row_count = find_modal_width(rows).second;
  if (row_count > 2 * best_row_count) return true;
  const auto has_non_decimal_comma = [](std::string_view cell) {
    return cell.contains(',') && (cell.ends_with(',') || !is_decimal_number(cell));
  };
  return best_delimiter == ',' && row_count > best_row_count &&
         std::ranges::none_of(rows, [&](const Row& row) {
           return std::ranges::any_of(row.cells, has_non_decimal_comma);
         });
}

char detect_delimiter(std::span<const RowText> row_texts) {
  constexpr std::size_t kMaxSampledRowCount = 200;
  std::size_t sampled_row_count = 0;
  for (std::size_t nonempty_row_count = 0;
       sampled_row_count < row_texts.size() && nonempty_row_count < kMaxSampledRowCount;
       ++sampled_row_count)
    nonempty_row_count +=
        row_texts[sampled_row_count].text.find_first_not_of("\t;,| \"") != std::string_view::npos
            ? 1
            : 0;

  char best_delimiter = ',';
  std::size_t best_row_count = 0;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    const SheetView sample = split_with_delimiter(row_texts.first(sampled_row_count), delimiter);
    const std::size_t row_count = find_modal_width(sample.rows).second;
    if (delimiter == ' ' ? prefers_spaces(sample.rows, best_delimiter, best_row_count)
                         : row_count > best_row_count) {
      best_delimiter = delimiter;
      best_row_count = row_count;
    }
  }
  return best_delimiter;
}

/// Labels may contain spaces. In a label file, spaces are therefore delimiters only if there is a
/// single row, or if each row starts with a unique sample name.
bool is_space_delimited_label_file(std::span<const RowText> row_texts) {
  const SheetView sheet = split_with_delimiter(row_texts, ' ');
  std::set<std::string_view> first_cells;
  for (const Row& row : sheet.rows) first_cells.insert(row.cells[0]);
  return first_cells.size() == sheet.rows.size();
}

void drop_empty_columns(SheetView& sheet) {
  std::vector<std::size_t> nonempty_columns;
  for (std::size_t column = 0; column < sheet.width(); ++column) {
    if (std::ranges::any_of(sheet.rows, [&](const Row& row) { return !row.cells[column].empty(); }))
      nonempty_columns.push_back(column);
  }
  if (nonempty_columns.size() == sheet.width()) return;
  for (Row& row : sheet.rows) {
    for (std::size_t i = 0; i < nonempty_columns.size(); ++i)
      row.cells[i] = row.cells[nonempty_columns[i]];
    row.cells = row.cells.first(nonempty_columns.size());
  }
}

/// A title has fewer cells than the table's `width`, contains no image file name, and is mostly
/// non-numeric.
bool is_title(const Row& row, std::size_t width) {
  if (row.cells[0].starts_with('#') && row.cells.size() != width) return true;
  if (std::ranges::any_of(row.cells, has_image_extension)) return false;
  const bool has_empty_corner =
      width == 2 && row.cells.size() == 2 && row.cells[0].empty();  // As in a pandas header.
  if (count_nonempty_cells(row) == 1 && !has_empty_corner) return true;
  return row.cells.size() != width && std::ranges::count_if(row.cells, is_decimal_number) * 2 <
                                          static_cast<long>(count_nonempty_cells(row));
}

/// A row of `width` cells is a comment only if it cannot be data: a class may be named `#1`.
bool is_comment(const Row& row, std::size_t width) {
  const std::string_view first_cell = row.cells[0];
  return first_cell.starts_with('#') &&
         (row.cells.size() != width || first_cell.starts_with("# ") ||
          has_image_extension(first_cell) ||
          (first_cell.find_first_of(".,") != std::string::npos &&
           is_decimal_number(first_cell.substr(1))));
}

/// Converts the last comment above the data to a header, if it has a name for each of the `width`
/// columns and the table has no other header.
void uncomment_header(SheetView& sheet, std::size_t width) {
  const auto is_data_cell = [](std::string_view cell) {
    return is_decimal_number(cell) || has_image_extension(cell);
  };
  std::vector<Row>& rows = sheet.rows;
  const auto first_data_row =
      std::ranges::find_if_not(rows, [&](const Row& row) { return row.cells[0].starts_with('#'); });
  if (first_data_row == rows.begin() || first_data_row == rows.end() ||
      std::ranges::none_of(first_data_row->cells, is_data_cell))
    return;
  Row& comment = *std::prev(first_data_row);
  std::vector<std::string_view> names(comment.cells.begin(), comment.cells.end());
  if (names[0] == "#" && names.size() == width + 1) names.erase(names.begin());
  if (names[0].size() > 1 && names[0][0] == '#') names[0] = trim(names[0].substr(1));
  if (names.size() == width && std::ranges::none_of(names, is_data_cell))
    comment.cells = sheet.store(std::move(names));
}

/// Removes the titles above the table, and pads a header of `width` - 1 cells with an empty cell.
void remove_title_rows(SheetView& sheet, std::size_t width) {
  std::vector<Row>& rows = sheet.rows;
  auto first_table_row =
      std::ranges::find_if_not(rows, [&](const Row& row) { return is_title(row, width); });
  if (first_table_row != rows.begin() && first_table_row != rows.end() &&
      std::ranges::any_of(first_table_row->cells, is_decimal_number)) {
    Row& previous_row = *std::prev(first_table_row);
    if (previous_row.cells.size() + 1 == width && width > 2) {
      const bool rows_end_empty = first_table_row->cells.back().empty();
      std::vector<std::string_view> names(width);
      std::ranges::copy(previous_row.cells, names.begin() + (rows_end_empty ? 0 : 1));
      previous_row.cells = sheet.store(std::move(names));
      --first_table_row;
    }
  }
  rows.erase(rows.begin(), first_table_row);
}

SheetView parse_table(std::string bytes, const std::string& source, char delimiter,
                      bool allows_single_column) {
  SheetView sheet{{source, delimiter}};
  std::string_view text = sheet.store(decode_text(std::move(bytes), source));
  // Excel's delimiter directive.
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    sheet.delimiter = text[4];
    text.remove_prefix(5);
  }
  const std::vector<RowText> row_texts = find_rows(text);
  if (sheet.delimiter == '\0') {
    sheet.delimiter = detect_delimiter(row_texts);
    if (allows_single_column && sheet.delimiter == ' ' && !is_space_delimited_label_file(row_texts))
      sheet.delimiter = ',';
  }
  if (const std::optional<std::size_t> line = split_rows(row_texts, sheet)) {
    refuse("{}: row {}: a quote is misplaced or never closed. Inside a quoted cell, write \"\".",
           source, *line);
  }
  const bool is_single_column =
      allows_single_column && std::ranges::all_of(sheet.rows, [](const Row& row) {
        return count_nonempty_cells(row) == 1;
      });
  const std::size_t width = is_single_column ? 1 : find_modal_width(sheet.rows).first;
  uncomment_header(sheet, width);
  if (width > 1) remove_title_rows(sheet, width);
  std::erase_if(sheet.rows, [&](const Row& row) { return is_comment(row, width); });
  if (sheet.rows.empty() || (width < 2 && !allows_single_column))
    refuse("{}: the file contains no table of two or more columns.", source);
  for (Row& row : sheet.rows) {
    while (row.cells.size() > width && row.cells.back().empty())
      row.cells = row.cells.first(row.cells.size() - 1);
    if (row.cells.size() == width) continue;
    refuse(
        "{}: row {} has {}, but most rows have {}. It starts with '{}'.{}", source, row.line,
        pluralize(row.cells.size(), "cell"), width, row.cells[0],
        row.cells.size() > width ? " Put quotes around a cell that contains the delimiter." : "");
  }
  drop_empty_columns(sheet);
  return sheet;
}

}  // namespace

std::optional<double> parse_decimal(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

Sheet parse_sheet(std::string bytes, const std::string& source, char delimiter) {
  const SheetView view = parse_table(std::move(bytes), source, delimiter, false);
  Sheet sheet{source, view.delimiter};
  for (const Row& row : view.rows)
    sheet.rows.push_back({row.line, std::vector<std::string>(row.cells.begin(), row.cells.end())});
  return sheet;
}

Sheet read_sheet(const std::filesystem::path& file, char delimiter) {
  return parse_sheet(read_decompressed(file), file.string(), delimiter);
}

SheetView read_sheet_view(const std::filesystem::path& file, char delimiter) {
  return parse_table(read_decompressed(file), file.string(), delimiter, false);
}

SheetView read_sheet_view_or_column(const std::filesystem::path& file) {
  return parse_table(read_decompressed(file), file.string(), '\0', true);
}

}  // namespace facelab
