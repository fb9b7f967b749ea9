// Duplicates, held-out samples and the labels of unenrolled classes must not affect a result.

#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Changing the test images changes no fitted model") {
  const Workspace workspace;
  write_images(workspace, {7, 7, 7, 7});
  const std::string yaml = kFacesDataset + R"(protocol: {first: {train_per_class: 5}}
preprocess: [[standardize], [z-score]]
methods: [eigenfaces, fisherfaces, {lda: {tune: {regularization: [0.01, 10]}}}, dcv, saveface]
report: {export: [bases, features], figures: times})";
  workspace.run_with_report(yaml);
  fs::rename(workspace.path("out"), workspace.path("before"));
  for (int k = 1; k <= 4; ++k)
    workspace.write(fmt::format("faces/{}/7.pgm", k), encode_pgm(make_patterned_image(12, 10)));
  workspace.run_with_report(yaml);
  const Rows arrays = workspace.read_rows("out/arrays.csv");
  CHECK(arrays.size() == 40);
  for (const Row& row : arrays) {
    const bool is_same =
        workspace.read("out/" + row.at("file")) == workspace.read("before/" + row.at("file"));
    CHECK(is_same == (row.at("array") != "test_features"));
  }
}

TEST_CASE("A test image with a duplicate in training is counted but not scored by default") {
  const Workspace workspace;
  write_images(workspace, {4, 4, 4});
  workspace.write("faces/1/4.pgm", workspace.read("faces/1/1.pgm"));
  const auto get_sample_counts = [&](const std::string& dataset, const std::string& protocol) {
    const Row row = get_single_row(
        workspace.run(fmt::format("datasets: {}\nprotocol: {}\nmethods: none", dataset, protocol)));
    return fmt::format("{} {} {}", row.at("n_train"), row.at("n_test"), row.at("n_test_copied"));
  };
  const std::string faces = "{folder: {path: faces, pattern: '{class}/{shot}'}}";
  CHECK(get_sample_counts(faces, "{first: {train_per_class: 2}}") == "6 5 1");
  CHECK(get_sample_counts(faces, "leave-one-out") == "11 10 2");
  CHECK(get_sample_counts(
            faces, "{by-attribute: {train: {shot: 2}, gallery: {shot: 1}, test: {shot: 4}}}") ==
        "3 2 1");
  CHECK(get_sample_counts(faces, "resubstitution") == "12 12 12");
  CHECK(get_sample_counts("{folder: {path: faces, copies: keep}}", "leave-one-out") == "11 12 2");
  write_table(workspace, arma::mat{{1, 5, 1, 6}}, 2);
  CHECK(get_sample_counts("{table: {path: t.csv}}", "{first: {train_per_class: 1}}") == "2 2 1");

  workspace.run_with_report(
      "datasets: " + faces +
      "\nprotocol: leave-one-out\nmethods: none\nreport: {export: splits, figures: times}");
  workspace.write("splits.csv", workspace.read("out/splits.csv"));
  CHECK(get_sample_counts(faces, "{from-file: {path: splits.csv}}") == "11 10 2");
  CHECK_CONTAINS(
      get_single_row(
          workspace.run("datasets: " + faces +
                        "\nmethods: none\nprotocol: {by-attribute: {train: {shot: 1}, test: "
                        "{shot: 4, class: 1}}}"))
          .at("reason"),
      "copies: keep");
}

TEST_CASE("label-flip assigns only enrolled classes to gallery samples") {
  const Workspace workspace;
  write_images(workspace, std::vector(8, 6));
  workspace.run_with_report(R"(
datasets: {folder: {path: faces, pattern: '{class}/{shot}'}}
protocol: {by-attribute: {train: {class: [1, 2, 3, 4, 5, 6]}, gallery: {class: [7, 8], shot: [1, 2, 3]}, test: {class: [7, 8], shot: [4, 5, 6]}, repeats: 5}}
noise: {label-flip: {probability: 1}}
methods: none
report: {export: predictions, figures: times})");
  for (const Row& row : workspace.read_rows("out/predictions.csv"))
    CHECK(row.at("predicted") == (row.at("class") == "7" ? "8" : "7"));
}

TEST_CASE("Test and gallery samples do not affect the fitted model") {
  const Workspace workspace;
  write_images(workspace, std::vector(12, 6), 20, 18);
  const std::string protocol = GENERATE(
      "holdout: {train_per_class: 3, repeats: 1}",
      "holdout: {train_per_class: 1, generic_classes: 5, repeats: 1}",
      "holdout: {train_per_class: 3, unknown_classes: 3, repeats: 1}",
      "holdout: {train_per_class: 3, unknown_classes: 2, generic_classes: 5, group_by: index, "
      "repeats: 1}",
      "holdout: {train_per_class: 3, repeats: 1, learn_on: {synthetic: {people: 6, size: 20x18}}}",
      "first: {train_per_class: 1, learn_on: {synthetic: {people: 6, size: 20x18}}}",
      "by-attribute: {train: {index: {from: 1, to: 3}, class: {from: 1, to: 9}}, test: {index: [5, "
      "6]}}");
  INFO(protocol);
  const auto fit_arrays = [&] {
    fs::remove_all(workspace.path("out"));
    workspace.run_with_report(kFacesDataset + ("protocol: {" + protocol) + R"(}
methods:
  - lda: {preprocess: [[standardize], [{gabor: {stride: 4}}], [z-score], [{eigenfaces: {dimensions: 7}}]]}
  - lda: {augment: gaussian}
report: {export: [splits, bases], figures: scatter})");
    std::vector<arma::vec> arrays;
    for (const std::string& name : list_files(workspace, "out/arrays", ".npy")) {
      const std::string bytes = workspace.read("out/arrays/" + name).substr(128);
      arrays.emplace_back(reinterpret_cast<const double*>(bytes.data()),
                          bytes.size() / sizeof(double));
    }
    REQUIRE(arrays.size() == 10);
    return arrays;
  };
  const auto replace_images = [&](const Rows& rows) {
    for (const Row& row : rows) {
      const arma::mat pixels = 128 + 20 * Random(9).branch(row.at("name")).normal(20, 18);
      workspace.write("faces/" + row.at("name"),
                      encode_pgm({arma::conv_to<arma::fmat>::from(pixels)}));
    }
  };
  const std::vector<arma::vec> before = fit_arrays();
  const Rows splits = workspace.read_rows("out/splits.csv");
  replace_images(filter_rows(splits, {{"role", "test"}}));
  replace_images(filter_rows(splits, {{"role", "gallery"}}));
  const std::vector<arma::vec> after = fit_arrays();
  for (std::size_t i = 0; i < before.size(); ++i) CHECK(relative_error(after[i], before[i]) < 1e-9);

  if (const Rows train = filter_rows(splits, {{"role", "train"}}); !train.empty()) {
    replace_images({train[0]});
    CHECK(relative_error(fit_arrays()[0], before[0]) > 1e-3);
  }
}

}  // namespace
}  // namespace facelab::test
