// Queries on the CSV files that the program writes.

#pragma once

#include "support/testing.h"

namespace facelab::test {

/// Maps each column name to the text of its cell.
using Row = std::map<std::string, std::string>;
using Rows = std::vector<Row>;

/// The first line of `csv` is the header.
Rows parse_rows(const std::string& csv);

/// Returns the rows that contain every cell of `filter`.
Rows filter_rows(const Rows& rows, const Row& filter);

/// Fails the test unless exactly one row matches `filter`.
Row get_single_row(const Rows& rows, const Row& filter = {});

std::vector<std::string> get_column(const Rows& rows, const std::string& name);

double get_number(const Row& row, const std::string& name);

/// Joins each row's `correct` count with spaces, or its `status` if that is not `ok`.
std::string format_outcomes(const Rows& rows);

}  // namespace facelab::test
