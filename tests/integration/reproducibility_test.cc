#include "support/bundled_plugins.h"
#include "support/csv_rows.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kNoiseGrid = R"(
datasets: [{synthetic: {people: 6, images: 8, size: 20x24}}]
protocol: {holdout: {train_per_class: [3, 5], repeats: 3}}
noise:
  - salt-pepper: {probability: [0, 0.3], apply_to: [test, both]}
preprocess: [standardize]
)";

TEST_CASE("Results are identical for any thread count and byte kernel") {
  const Workspace workspace;
  const std::string yaml = kNoiseGrid +
                           "methods: [eigenfaces, cva, {dcv: {preprocess: gamma}}, {saveface: "
                           "{choose_by: permutation}}, sirface]";
  workspace.run(yaml, {"--threads", "1"});
  const std::string expected = workspace.read("out/results.csv");
  for (const char* threads : {"2", "5"}) {
    workspace.run(yaml, {"--threads", threads});
    CHECK(workspace.read("out/results.csv") == expected);
  }
  workspace.run_tool({"env", "FACELAB_KERNEL=portable", get_program_path(), "run", "e.yaml",
                      "--no-report", "--out", "portable"});
  CHECK(workspace.read("portable/results.csv") == expected);
}

TEST_CASE("Adding and reordering entries changes no other row") {
  const Workspace workspace;
  const Rows original_rows =
      workspace.run(kNoiseGrid + "methods: [lda, {eigenfaces: {dimensions: 4}}]");
  std::string extended_yaml =
      kNoiseGrid + "methods: [cva, {eigenfaces: {dimensions: [9, 4, 2]}}, dcv, lda]";
  extended_yaml.replace(extended_yaml.find("[0, 0.3]"), 8, "[0.3, 0.1, 0]");
  extended_yaml.replace(extended_yaml.find("[3, 5], repeats: 3"), 18, "[5, 4, 3], repeats: 3");
  const Rows extended_rows = workspace.run(extended_yaml);
  for (const Row& row : original_rows) CHECK(filter_rows(extended_rows, row).size() == 1);
}

TEST_CASE("A test set of several blocks gives the same predictions as a direct computation") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {gaussian: {per_class: 1700, features: 3}}
protocol: {first: {train_per_class: 5}}
methods: {none: {classifier: nearest-mean}}
report: {export: predictions, figures: times})");
  const PluginSpec reader = make_spec(Kind::kReader, "gaussian", "per_class: 1700, features: 3");
  const arma::mat x = reader.role<Reader>().read(reader.settings).features;
  const arma::mat means =
      arma::join_rows(arma::mean(x.cols(0, 4), 1), arma::mean(x.cols(1700, 1704), 1),
                      arma::mean(x.cols(3400, 3404), 1));
  const arma::urowvec nearest = arma::index_min(squared_distances(means, x)) + 1;
  const Rows rows = workspace.read_rows("out/predictions.csv");
  CHECK(std::ranges::count_if(rows, [&](const Row& row) {
          return std::stoul(row.at("predicted")) == nearest[std::stoul(row.at("index"))];
        }) == 5085);
}

}  // namespace
}  // namespace facelab::test
