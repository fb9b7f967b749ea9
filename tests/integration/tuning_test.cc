#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Tuning selects the best feasible candidate and reports it") {
  const Rows rows = Workspace().run(R"(
datasets: {synthetic: {people: 8}}
protocol: {holdout: {train_per_class: 8, repeats: 2}}
methods:
  - lda: {as: tuned, tune: {dimensions: [1, 7, 500]}, classifier: {nearest-neighbor: {tune: {k: [50, 1]}}}}
  - lda: {as: fixed, dimensions: 7}
  - lda: {as: infeasible, tune: {dimensions: [400, 500]}})");
  const Rows tuned = filter_rows(rows, {{"method", "tuned"}, {"chosen", "dimensions=7 k=1"}});
  CHECK(format_outcomes(tuned) == format_outcomes(filter_rows(rows, {{"method", "fixed"}})));
  CHECK(tuned.at(0).at("method_settings") == "dimensions=tune(1|7|500) regularization=0.01");
  CHECK(format_outcomes(filter_rows(rows, {{"method", "infeasible"}})) == "skipped skipped");
}

TEST_CASE("Tuning declines if validation is impossible, and reports skipped candidates") {
  const Rows rows = Workspace().run(R"(
datasets: {synthetic: {people: 6}}
protocol: {first: {train_per_class: [1, 5]}}
methods: [{eigenfaces: {tune: {dimensions: [1, 3]}}}, {sirface: {tune: {pca_dimensions: [300, 8]}}}])");
  CHECK(get_column(rows, "status") == std::vector<std::string>{"skipped", "skipped", "ok", "ok"});
  CHECK_CONTAINS(rows[3].at("reason"), "tune skipped the candidates");
}

TEST_CASE("With a gallery, tuning validates on the gallery classes") {
  // Feature x separates the training classes; only feature y separates the gallery classes.
  const Workspace workspace;
  Random random(1);
  std::string text = "class,part,x,y\n";
  for (int i = 0; i < 120; ++i) {
    const int label = i % 4;
    const bool is_generic = label < 2;
    text += fmt::format("c{},{},{},{}\n", label,
                        is_generic ? "train"
                        : i < 60   ? "gallery"
                                   : "test",
                        (is_generic ? 100 * label : 0) + 0.1 * random.normal(),
                        (is_generic ? 0 : 3 * label) + 0.1 * random.normal());
  }
  workspace.write("t.csv", text);
  const Row row = get_single_row(workspace.run(R"(
datasets: {table: {path: t.csv, attributes: part}}
protocol: {by-attribute: {train: {part: train}, gallery: {part: gallery}, test: {part: test}}}
methods: {eigenfaces: {tune: {dimensions: [1, 2]}}})"));
  CHECK(row.at("chosen") == "dimensions=2");
  CHECK(row.at("accuracy") == "1");
}

TEST_CASE("tune_on: noisy tunes per noise level, and equals tune_on: clean at level 0") {
  const Workspace workspace;
  const std::string methods =
      "\nmethods: {lda: {preprocess: {median: {tune: {size: [3, 5]}}}, tune_on: [clean, noisy]}}";
  workspace.run_with_report(kPipelineGrid +
                            ("noise: {salt-pepper: {probability: [0, 0.2, 0.5]}}" + methods));
  CHECK_CONTAINS(workspace.read("out/report.html"), "folds that had the test noise");
  const Rows all = workspace.read_rows("out/results.csv");
  const auto get_selection = [](const Rows& rows, const char* level, const char* folds) {
    const Rows matches = filter_rows(
        rows, {{"noise_level", level},
               {"method_settings", fmt::format("regularization=0.01 tune_on={}", folds)}});
    REQUIRE(matches.size() == 2);
    return join(get_column(matches, "chosen")) + format_outcomes(matches);
  };
  CHECK(get_selection(all, "0", "noisy") == get_selection(all, "0", "clean"));
  CHECK(get_selection(all, "0.5", "noisy") != get_selection(all, "0.5", "clean"));
  CHECK(get_selection(
            workspace.run(kPipelineGrid + ("noise: {salt-pepper: {probability: 0.5}}" + methods)),
            "0.5", "noisy") == get_selection(all, "0.5", "noisy"));
}

}  // namespace
}  // namespace facelab::test
