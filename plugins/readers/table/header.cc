#include "header.h"

#include <facelab/error.h>
#include <facelab/sheet_numbers.h>
#include <facelab/text.h>

#include <set>

#include "labels.h"

using namespace facelab;

namespace {

/// Parses the cells of `row`, except for `class_column` and, if `has_row_name`, the first. A
/// non-numeric cell yields NaN.
arma::vec parse_row_numbers(const SheetView::Row& row, std::optional<std::size_t> class_column,
                            bool has_row_name) {
  std::vector<double> numbers;
  for (std::size_t i = has_row_name ? 1 : 0; i < row.cells.size(); ++i) {
    if (i != class_column) numbers.push_back(parse_decimal(row.cells[i]).value_or(NAN));
  }
  return numbers;
}

bool is_arithmetic_sequence(const arma::vec& numbers) {
  if (numbers.n_elem < 3) return numbers.n_elem == 2 && numbers[0] == 0 && numbers[1] == 1;
  const arma::vec differences = arma::diff(numbers);
  return differences[0] != 0 &&
         arma::all(arma::abs(differences - differences[0]) <= 1e-6 * std::abs(differences[0]));
}

/// Returns whether `first_values`, the first row, looks like unevenly spaced wavelengths: it is
/// strictly monotonic, and most of its values are far from those of the other rows.
bool is_measurement_axis(const SheetView& sheet, const arma::vec& first_values,
                         std::optional<std::size_t> class_column, bool has_row_name) {
  constexpr std::size_t kMaxSampledRowCount = 20;
  if (sheet.rows.size() < 5 || first_values.n_elem < 3 || !first_values.is_finite() ||
      !(first_values.is_sorted("strictascend") || first_values.is_sorted("strictdescend")))
    return false;
  arma::mat other_rows(first_values.n_elem, std::min(kMaxSampledRowCount, sheet.rows.size() - 1));
  for (Index i = 0; i < other_rows.n_cols; ++i) {
    other_rows.col(i) =
        parse_row_numbers(sheet.rows[1 + i * (sheet.rows.size() - 1) / other_rows.n_cols],
                          class_column, has_row_name);
  }
  return other_rows.is_finite() &&
         2 * arma::accu(arma::abs(first_values - arma::mean(other_rows, 1)) >
                        3 * arma::range(other_rows, 1)) >
             first_values.n_elem;
}

}  // namespace

bool detect_header_row(const SheetView& sheet, std::optional<std::size_t> class_column) {
  // A shorter sequence could be a sample by chance.
  constexpr std::size_t kMinConclusiveLength = 6;
  const std::span first_row = sheet.rows.front().cells;
  const std::span last_row = sheet.rows.back().cells;
  for (std::size_t i = 0; i < first_row.size(); ++i) {
    const bool is_text_cell =
        !looks_like_number(first_row[i]) && !is_missing_value_marker(first_row[i]);
    const bool is_list =
        is_text_cell && parse_number(first_row[i].substr(0, first_row[i].find(' ')));
    if (is_text_cell && !is_list && looks_like_number(last_row[i].substr(0, last_row[i].find(' '))))
      return true;
    if (is_text_cell && looks_like_number(last_row[i])) return true;
  }
  if (sheet.rows.front().is_zero_based_sequence()) return true;

  const bool has_empty_corner = first_row[0].empty();
  const bool has_row_name = has_empty_corner || !looks_like_number(last_row[0]);
  const arma::vec first_values = parse_row_numbers(sheet.rows.front(), class_column, has_row_name);
  const arma::vec last_values = parse_row_numbers(sheet.rows.back(), class_column, has_row_name);
  if (has_empty_corner && !last_row[0].empty() && contains_row_names(sheet, 0)) return true;
  const auto refuse_ambiguous_row = [&] {
    refuse(
        "{}: row {} ({}) could be a header or a sample. Specify 'header: true' or 'header: false'.",
        sheet.source, sheet.rows[0].line,
        join_truncated(std::vector<std::string>(first_row.begin(), first_row.end())));
  };
  if (!is_arithmetic_sequence(first_values) && !has_empty_corner &&
      is_measurement_axis(sheet, first_values, class_column, has_row_name)) {
    if (first_values.n_elem < kMinConclusiveLength) refuse_ambiguous_row();
    return true;
  }
  if (!is_arithmetic_sequence(first_values) || is_arithmetic_sequence(last_values)) return false;
  if (has_empty_corner || first_values.n_elem >= kMinConclusiveLength) return true;
  if (first_values[0] > 1 || first_values[0] < 0 || first_values[1] != first_values[0] + 1)
    return false;
  if (arma::all(last_values == arma::floor(last_values))) refuse_ambiguous_row();
  return true;
}

bool contains_row_names(const SheetView& sheet, std::size_t column) {
  static const std::set<std::string> index_column_names = {"id",  "index",  "no",        "#",
                                                           "row", "sample", "sample_id", "name"};
  const auto is_text = [&](const SheetView::Row& row) {
    const std::string_view cell = row.cells[column];
    return !looks_like_number(cell) && !parse_number(cell.substr(0, cell.find(' ')));
  };
  if (column == 0 && std::ranges::all_of(sheet.rows, is_text) &&
      are_all_distinct(sheet.get_column_cells(0)))
    return true;
  if (sheet.header.empty()) return false;
  const std::string name = to_lowercase(sheet.header[column]);
  if (name.starts_with("unnamed: ") || (name.empty() && column == 0)) return true;
  return index_column_names.contains(name) &&
         std::ranges::all_of(sheet.rows, [&](const SheetView::Row& row) {
           const double number = parse_number(row.cells[column]).value_or(0);
           return number == std::floor(number);
         });
}
