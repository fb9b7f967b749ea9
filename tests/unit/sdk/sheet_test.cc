#include "facelab/sheet.h"
#include "support/fuzzing.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("Quoted and unquoted rows parse to the same cells", "[fuzz]") {
  Random random(7);
  for (Index round = 0; round < get_fuzz_round_count(); ++round) {
    const char delimiter = ",;\t| "[random.uniform_index(5)];
    const std::string whitespace = delimiter == '\t' ? " " : " \t";
    std::string unquoted;
    std::string quoted;
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        const bool may_be_empty = row == 1 && delimiter != ' ';
        const std::string cell = make_random_text(random, "12.e", 3) + (may_be_empty ? "" : "5");
        const std::string end = column < 2 ? std::string(1, delimiter) : row == 1 ? "\r\n" : "\n";
        unquoted += make_random_text(random, whitespace, 2) + cell +
                    make_random_text(random, whitespace, 2) + end;
        quoted += fmt::format("\"{}\"{}", cell, end);
      }
    }
    INFO(unquoted);
    const Sheet expected = parse_sheet(quoted, "text", delimiter);
    REQUIRE(std::ranges::equal(
        parse_sheet(unquoted, "text", delimiter).rows, expected.rows,
        [](auto& a, auto& b) { return a.line == b.line && a.cells == b.cells; }));
  }
}

TEST_CASE("A table that is parsed in parallel keeps its row order and line numbers") {
  const std::string line_ending = GENERATE("\n", "\r\n", "\r");
  const std::string first = GENERATE("x", "\"x\"");
  std::string text = first + ",y" + line_ending;
  constexpr std::size_t kRowCount = 70'000;
  for (std::size_t i = 1; i <= kRowCount; ++i)
    text += fmt::format("{},0.25{}{}", i, line_ending, line_ending);
  const Sheet sheet = parse_sheet(text, "t.csv");
  REQUIRE(sheet.rows.size() == 1 + kRowCount);
  CHECK(std::all_of(sheet.rows.begin() + 1, sheet.rows.end(), [](const Sheet::Row& row) {
    return row.cells == std::vector<std::string>{std::to_string(row.line / 2), "0.25"};
  }));
}

}  // namespace
}  // namespace facelab::test
