#include "facelab/sheet_numbers.h"

#include <atomic>
#include <set>

#include "facelab/error.h"
#include "facelab/linalg.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxSpaceSeparatedGroupCount = 4;

/// Returns whether `text` is an integer with `separator` as its thousands separator, as in 1,234.
bool has_thousands_grouping(std::string_view text, char separator) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::vector<std::string> groups = split(text, separator);
  return groups.size() > 1 && (separator != ' ' || groups.size() <= kMaxSpaceSeparatedGroupCount) &&
         !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         text.find_first_not_of(std::string("0123456789") + separator) == std::string_view::npos &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](auto& group) { return group.size() == 3; });
}

/// Parses `cell` with `decimal_separator` ('.' or ','). The other character, or a space, may
/// separate thousands. Accepts the minus sign U+2212.
std::optional<double> parse_localized_number(std::string_view cell, char decimal_separator) {
  std::string text(cell);
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  const char thousands_separator = text.contains(' ') ? ' ' : decimal_separator == '.' ? ',' : '.';
  if (text.contains(thousands_separator)) {
    if (text.find(thousands_separator, text.find(decimal_separator)) != std::string::npos ||
        !has_thousands_grouping(text.substr(0, text.find(decimal_separator)),
                                thousands_separator)) {
      return std::nullopt;
    }
    std::erase(text, thousands_separator);
  }
  if (text.contains(decimal_separator == '.' ? ',' : '.')) return std::nullopt;
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

/// Returns the decimal separator of the first unambiguous number in `columns`, or '.' if none has
/// one. Throws InputError if there are only ambiguous numbers, such as 1,234.
char detect_decimal_separator(const SheetView& sheet, const std::vector<std::size_t>& columns) {
  std::string ambiguity;
  for (const SheetView::Row& row : sheet.rows) {
    for (const std::size_t column : columns) {
      const std::string_view cell = row.cells[column];
      if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) continue;
      const std::optional<double> with_point = parse_localized_number(cell, '.');
      const std::optional<double> with_comma = parse_localized_number(cell, ',');
      if (with_point.has_value() != with_comma.has_value()) return with_point ? '.' : ',';
      // Unless the delimiter is a semicolon, a point is assumed to be a decimal point.
      if (with_point != with_comma && ambiguity.empty() &&
          (sheet.delimiter == ';' || cell.contains(','))) {
        ambiguity = fmt::format("{}: '{}' could be {} or {}", sheet.format_location(row, column),
                                cell, with_point.value_or(0), with_comma.value_or(0));
      }
    }
  }
  if (!ambiguity.empty()) refuse("{}. Specify 'decimal: point' or 'decimal: comma'.", ambiguity);
  return '.';
}

/// Parses space-separated numbers. Returns an empty list if any token is not a number.
std::vector<double> parse_number_list(std::string_view cell) {
  std::vector<double> numbers;
  for (const std::string& token : split(cell, ' ')) {
    if (token.empty()) continue;
    const std::optional<double> number = parse_number(token);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

bool looks_like_number(std::string_view cell) {
  return parse_localized_number(cell, '.') || parse_localized_number(cell, ',');
}

bool is_missing_value_marker(std::string_view cell) {
  static const std::set<std::string> markers = {
      "", "?", "-", "na", "n/a", "<na>", "nan", "inf", "null",
      // The error values of spreadsheets.
      "#n/a", "#na", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!",
      "#calc!", "#error!"};
  return markers.contains(to_lowercase(cell));
}

arma::mat parse_numeric_columns(const SheetView& sheet, const std::vector<std::size_t>& columns,
                                std::optional<char> decimal_separator, std::string_view remedy) {
  const char separator =
      decimal_separator ? *decimal_separator : detect_decimal_separator(sheet, columns);
  arma::mat values = allocate_matrix(columns.size(), sheet.rows.size());
  std::atomic<bool> has_invalid_cell = false;
  parallel_for_chunked(values.n_cols, [&](Index i) {
    for (Index k = 0; k < values.n_rows; ++k) {
      const std::string_view cell = sheet.rows[i].cells[columns[k]];
      const std::optional<double> fast_value = separator == '.' ? parse_number(cell) : std::nullopt;
      values.at(k, i) =
          fast_value ? *fast_value : parse_localized_number(cell, separator).value_or(NAN);
      if (std::isnan(values.at(k, i))) has_invalid_cell = true;
    }
  });
  if (!has_invalid_cell) return values;
  const Index invalid_index = arma::uvec(arma::find_nonfinite(values))[0];
  const SheetView::Row& row = sheet.rows[invalid_index / values.n_rows];
  const std::size_t column = columns[invalid_index % values.n_rows];
  refuse("{}: {}. {}", sheet.format_location(row, column),
         row.cells[column].empty() ? "the value is missing"
                                   : fmt::format("'{}' is not a finite number", row.cells[column]),
         remedy);
}

std::optional<arma::mat> parse_list_column(const SheetView& sheet, std::size_t column,
                                           bool assumes_thousands_separators) {
  const SheetView::Row& first_row = sheet.rows[0];
  if (!first_row.cells[column].contains(' ')) return std::nullopt;
  const std::size_t list_length = parse_number_list(first_row.cells[column]).size();
  if (list_length < 2) return std::nullopt;
  if (looks_like_number(first_row.cells[column])) {
    const std::vector cells = sheet.get_column_cells(column);
    const auto has_expected_length = [&](std::string_view cell) {
      return parse_number_list(cell).size() == list_length;
    };
    const auto is_ambiguous = [](std::string_view cell) {
      return cell.find(' ') == 3 && cell.find_first_of(".,") == std::string::npos;
    };
    if (!std::ranges::all_of(cells, has_expected_length)) return std::nullopt;
    if (std::ranges::all_of(cells, looks_like_number)) {
      if (assumes_thousands_separators || !std::ranges::all_of(cells, is_ambiguous))
        return std::nullopt;
      refuse(
          "{}: '{}' could be one number or {}. If it is one, specify 'decimal'; otherwise put each "
          "number in a separate column.",
          sheet.format_location(first_row, column), cells[0], list_length);
    }
  }
  std::vector<double> values;
  for (const SheetView::Row& row : sheet.rows) {
    const std::vector<double> list = parse_number_list(row.cells[column]);
    if (list.size() != list_length) {
      refuse("{}: the cell is not a list of {} numbers, as the cell in row {} is.",
             sheet.format_location(row, column), list_length, first_row.line);
    }
    values.append_range(list);
  }
  return arma::mat(values.data(), list_length, sheet.rows.size());
}

}  // namespace facelab
