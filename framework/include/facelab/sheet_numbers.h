#pragma once

// Parses the numbers of a sheet, in any of the locale-dependent notations that spreadsheets export.

#include "facelab/matrix.h"
#include "facelab/sheet.h"

namespace facelab {

/// Returns whether `cell` is a number with a decimal point or a decimal comma, and optional
/// thousands separators.
bool looks_like_number(std::string_view cell);

/// Returns whether `cell` denotes a missing value, as `NA`, `?` and the empty string do.
bool is_missing_value_marker(std::string_view cell);

/// Parses the cells of `sheet` at the indices `columns`, and returns a columns.size() × row_count
/// matrix. If `decimal_separator` is nullopt, the first unambiguous number determines it. Throws
/// InputError, with `remedy` appended to the message, if a cell is not a finite number.
arma::mat parse_numeric_columns(const SheetView& sheet, const std::vector<std::size_t>& columns,
                                std::optional<char> decimal_separator, std::string_view remedy);

/// If the cells of `column` are space-separated lists of numbers, returns them as a list_length ×
/// row_count matrix; otherwise returns nullopt. Cells such as `185 227 110` could also be single
/// numbers with thousands separators: they yield nullopt if `assumes_thousands_separators`, and
/// otherwise throw InputError.
std::optional<arma::mat> parse_list_column(const SheetView& sheet, std::size_t column,
                                           bool assumes_thousands_separators);

}  // namespace facelab
