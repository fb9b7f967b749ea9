#include "app/events.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("A diagnostic has a location only if its prefix names a file") {
  const Workspace workspace;
  workspace.write("a: b.csv", "");
  const std::string file = workspace.path("a: b.csv").string();
  const std::vector<std::tuple<std::string, std::string, int>> cases = {
      {file + ":12: x: y", file, 12}, {file + ": x", file, 0},   {"-:3: x", "-", 3},
      {"ratio 1:2: x", "", 0},        {file + ":007: x", "", 0}, {"x", "", 0}};
  for (const auto& [text, expected_file, expected_line] : cases) {
    const RunError error = to_run_error(std::runtime_error(text));
    CHECK(error.kind == RunError::Kind::kFailure);
    CHECK(error.diagnostics.at(0).file == expected_file);
    CHECK(error.diagnostics.at(0).line == expected_line);
    CHECK(format_diagnostic(error.diagnostics.at(0)) == text);
  }
}

}  // namespace
}  // namespace facelab::test
