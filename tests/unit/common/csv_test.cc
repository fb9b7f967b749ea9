#include "common/support/csv.h"
#include "facelab/sheet.h"
#include "support/fuzzing.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("CSV rows survive a write and read round trip", "[fuzz]") {
  Random random(5);
  for (Index round = 0; round < get_fuzz_round_count(); ++round) {
    std::vector<CsvRow> rows(2 + random.uniform_index(3), CsvRow(2 + random.uniform_index(3)));
    std::string text;
    for (CsvRow& row : rows) {
      for (std::string& cell : row)
        cell =
            make_random_text(random, "a=@'\"", 2) + make_random_text(random, "ab,;\"\n =", 5) + "z";
      text += format_csv_line(row);
    }
    const Sheet sheet = parse_sheet(text, "text", ',');
    REQUIRE(sheet.rows.size() == rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      CsvRow parsed = sheet.rows[i].cells;
      std::ranges::transform(parsed, parsed.begin(), unescape_formula);
      REQUIRE(parsed == rows[i]);
    }
  }
}

}  // namespace
}  // namespace facelab::test
