#include "support/csv_rows.h"

#include "facelab/sheet.h"

namespace facelab::test {

Rows parse_rows(const std::string& csv) {
  Sheet sheet = parse_sheet(csv, "rows", ',');
  sheet.extract_header();
  Rows rows;
  for (const Sheet::Row& line : sheet.rows) {
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < sheet.width(); ++i) row[sheet.header[i]] = line.cells[i];
  }
  return rows;
}

Rows filter_rows(const Rows& rows, const Row& filter) {
  Rows matches;
  std::ranges::copy_if(rows, std::back_inserter(matches),
                       [&](const Row& row) { return std::ranges::includes(row, filter); });
  return matches;
}

Row get_single_row(const Rows& rows, const Row& filter) {
  const Rows matches = filter_rows(rows, filter);
  REQUIRE(matches.size() == 1);
  return matches[0];
}

std::vector<std::string> get_column(const Rows& rows, const std::string& name) {
  std::vector<std::string> cells;
  for (const Row& row : rows) cells.push_back(row.at(name));
  return cells;
}

double get_number(const Row& row, const std::string& name) { return std::stod(row.at(name)); }

std::string format_outcomes(const Rows& rows) {
  std::vector<std::string> outcomes;
  for (const Row& row : rows)
    outcomes.push_back(row.at("status") == "ok" ? row.at("correct") : row.at("status"));
  return join(outcomes, " ");
}

}  // namespace facelab::test
