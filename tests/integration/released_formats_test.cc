// Files from earlier releases must be read without loss. See the README in each directory of
// tests/released.

#include "support/csv_rows.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

struct ReleasedWorkspace : Workspace {
  ReleasedWorkspace() {
    fs::copy(FACELAB_SOURCE_DIR "/tests/released/0.1.0", path(), fs::copy_options::recursive);
    write("out/store.sqlite", read("store.sqlite"));
  }

  /// Ignores columns that were added after the release.
  void check_rows_match(const Rows& actual, const Rows& expected) const {
    REQUIRE(actual.size() == expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) {
      for (const auto& [name, text] : expected[i]) {
        INFO("row " << i << ", " << name);
        if (parse_number(text)) {
          CHECK(get_number(actual[i], name) == Approx(std::stod(text)).epsilon(1e-6));
        } else {
          CHECK(actual[i].at(name) == text);
        }
      }
    }
  }
};

TEST_CASE("A store of release 0.1.0 is read without loss") {
  const ReleasedWorkspace workspace;
  workspace.run_tool({get_program_path(), "report", "out"});
  // Every stored byte is kept. That release scored all duplicates, and had no face detector.
  std::string expected_results;
  for (const std::string& line : split(trim(workspace.read("expected/results.csv")), '\n'))
    expected_results += fmt::format("{},{}\r\n", trim(line),
                                    expected_results.empty() ? "n_test_unscored,n_no_face" : "0,0");
  CHECK(workspace.read("out/results.csv") == expected_results);
  CHECK(workspace.read("out/run.yaml") == workspace.read("expected/run.yaml"));
  CHECK(workspace.read("out/arrays/cell1-lda-repeat1-fold1-basis.npy") ==
        workspace.read("expected/basis.npy"));
  for (const std::string name : {"predictions.csv", "dimension_tests.csv"}) {
    workspace.check_rows_match(workspace.read_rows("out/" + name),
                               workspace.read_rows("expected/" + name));
  }
  // That release pooled the scores of folds, so only its holdouts have the same measures. Their
  // 36 impostor trials do not resolve a FAR of 1%.
  const Row holdout = {{"protocol", "holdout"}};
  Rows expected = filter_rows(workspace.read_rows("expected/measures.csv"), holdout);
  for (Row& row : expected) {
    for (auto& [name, text] : row) {
      if (name.starts_with("tar_at_far_0.0")) text.clear();
    }
  }
  workspace.check_rows_match(filter_rows(workspace.read_rows("out/measures.csv"), holdout),
                             expected);
  CHECK(workspace.read_rows("out/splits.csv").size() == 96);
  for (const char* picture : {"Mean face", "Basis images", "Common vectors", "taken for"}) {
    CHECK_CONTAINS(workspace.read("out/report.html"), picture);
  }
}

TEST_CASE("Both kinds of model of release 0.1.0 reproduce their predictions") {
  const ReleasedWorkspace workspace;
  for (const std::string kind : {"linear", "refitted"}) {
    workspace.check_rows_match(
        parse_rows(workspace.run_tool({get_program_path(), "predict", kind + ".model",
                                       "probe-1.pgm", "probe-2.pgm", "--top", "4"})),
        workspace.read_rows("expected/" + kind + ".csv"));
  }
}

}  // namespace
}  // namespace facelab::test
