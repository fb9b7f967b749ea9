#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kTableDataset = "datasets: {table: {path: t.csv}}\n";

TEST_CASE("Degenerate image datasets give a correct result or a skip reason") {
  const Workspace workspace;
  const std::string yaml_prefix =
      kFacesDataset + kFiveMethods + "protocol: {first: {train_per_class: ";
  SECTION("One sample per class") {
    write_images(workspace, {3, 3, 3});
    CHECK(format_outcomes(workspace.run(yaml_prefix + "1}}")) == "6 skipped skipped 6 6");
  }
  SECTION("Class sizes 2, 1, 1, 1") {
    write_images(workspace, {2, 1, 1, 1});
    CHECK(format_outcomes(workspace.run(yaml_prefix + "1}}")) == "1 skipped skipped 1 1");
    CHECK_CONTAINS(workspace.run(yaml_prefix + "2}}")[0].at("reason"), "class '2' has 1 sample");
    const Row leave_one_out =
        workspace.run(kFacesDataset + "methods: dcv\nprotocol: leave-one-out")[0];
    CHECK(leave_one_out.at("correct") == "2");
    CHECK(leave_one_out.at("n_test_unenrolled") == "3");
  }
  SECTION("Duplicate and constant images") {
    write_images(workspace, {5, 5, 5});
    workspace.write("faces/1/2.pgm", workspace.read("faces/1/1.pgm"));
    workspace.write("faces/1/5.pgm", workspace.read("faces/1/1.pgm"));
    workspace.write("faces/3/3.pgm", encode_pgm({arma::fmat(12, 10, arma::fill::value(9))}));
    const Rows rows = workspace.run("preprocess: standardize\n" + yaml_prefix + "3}}");
    CHECK(format_outcomes(rows) == "5 5 5 5 5");
    CHECK(rows[0].at("n_test_copied") == "1");
  }
  SECTION("A duplicate in two classes is assigned to the first class") {
    write_images(workspace, {4, 4, 4});
    for (const char* name : {"faces/2/1.pgm", "faces/2/4.pgm"})
      workspace.write(name, workspace.read("faces/1/1.pgm"));
    const std::string prefix_with_duplicates = "datasets: {folder: {path: faces, copies: keep}}\n" +
                                               yaml_prefix.substr(kFacesDataset.size());
    CHECK(format_outcomes(workspace.run(prefix_with_duplicates + "3}}")).starts_with("2 2 2 2"));
    CHECK_CONTAINS(workspace.try_run(yaml_prefix + "3}}").errors, "in two classes");
  }
  SECTION("More dimensions than one training size allows") {
    write_images(workspace, {6, 6});
    const Rows rows = workspace.run(
        kFacesDataset +
        "protocol: {first: {train_per_class: [2, 4]}}\nmethods: {eigenfaces: {dimensions: 5}}");
    CHECK(format_outcomes(rows) == "skipped 4");
    CHECK_CONTAINS(rows[0].at("reason"), "at most 3");
  }
  SECTION("More samples than pixels") {
    write_images(workspace, {20, 20, 20}, 3, 3);
    CHECK(format_outcomes(workspace.run(yaml_prefix + "15}}")) == "15 15 15 skipped skipped");
  }
  SECTION("Six large images") {
    write_images(workspace, {3, 3}, 320, 243);
    CHECK(format_outcomes(workspace.run(yaml_prefix + "2}}", {"--memory", "200M"})) == "2 2 2 2 2");
  }
}

TEST_CASE("Degenerate tables give a correct result or a skip reason") {
  const Workspace workspace;
  arma::mat x = Random(1).normal(10, 90);
  const arma::rowvec class_indices = arma::repmat(arma::rowvec{0, 1, 2}, 1, 30);
  const auto run_methods = [&](const std::string& methods) {
    write_table(workspace, x, 3);
    return workspace.run(kTableDataset +
                         "protocol: {first: {train_per_class: 20}}\nmethods: " + methods);
  };
  SECTION("A constant column, and perfectly separated classes") {
    x.row(0).fill(1e8 + 0.1);
    x.row(1) = 50 * class_indices;
    x(1, 89) += 1e-9;  // Prevents leakage detection from excluding the column.
    CHECK(format_outcomes(
              run_methods("[eigenfaces, lda, dcv, cva, {none: {preprocess: z-score, classifier: "
                          "nearest-mean}}]"))
              .starts_with("30 30 30 30"));
  }
  SECTION("Collinear class means") {
    for (Index i = 0; i < 90; ++i) x.col(i) = x.col(i / 3 * 3);
    x.row(0) += 20 * class_indices;
    CHECK(get_column(run_methods("[fisherfaces, lda, sirface]"), "dimensions") ==
          std::vector<std::string>(3, "1"));
  }
  SECTION("Rank 2 in ten columns, whitened") {
    x.row(0) += 30 * class_indices;
    x = Random(2).normal(10, 2) * x.head_rows(2);
    const Rows rows =
        run_methods("[{eigenfaces: {whiten: true, dimensions: [all, 3]}}, fisherfaces]");
    CHECK(get_column(rows, "dimensions") == std::vector<std::string>{"2", "", "2"});
  }
  SECTION("Features that differ in scale by 10^8") {
    x.row(1) += 2 * class_indices;
    const std::string methods =
        "[{fisherfaces: {scaling: [total, within]}}, sirface, {none: {classifier: {qda: "
        "{regularization: 0}}}}]";
    const std::string expected = format_outcomes(run_methods(methods));
    x.row(0) *= 1e8;
    CHECK(format_outcomes(run_methods(methods)) == expected);
  }
  SECTION("More features than samples, far from the origin") {
    x = Random(1).normal(200, 90) + 0.3 * Random(2).normal(200, 1) * class_indices;
    const std::string methods = "[none, eigenfaces, fisherfaces, lda, cva, dcv]";
    const std::string expected = format_outcomes(run_methods(methods));
    x += 1e7;
    CHECK(format_outcomes(run_methods(methods)) == expected);
  }
}

TEST_CASE("A constant offset changes no result of a translation-invariant method") {
  const Workspace workspace;
  const bool is_image = GENERATE(false, true);
  const Index feature_count = is_image ? 120 : 8;
  const arma::mat x = arma::round(
      12 * (Random(1).normal(feature_count, 90) +
            (is_image ? 0.25 : 0.8) * arma::repmat(Random(2).normal(feature_count, 9), 1, 10)));
  std::string labels;
  for (int i = 0; i < 90; ++i) labels += static_cast<char>(i % 9);
  workspace.write("y.npy", encode_npy("|u1", "90,", labels));
  const auto try_run = [&](const arma::mat& values, const std::string& methods) {
    workspace.write("x.npy", encode_npy("<f8", is_image ? "90, 10, 12" : "90, 8",
                                        std::string(reinterpret_cast<const char*>(values.memptr()),
                                                    8 * values.n_elem)));
    return workspace.try_run(
        "datasets: {npy: {path: x.npy, labels: y.npy}}\nprotocol: {first: {train_per_class: "
        "6}}\nmethods: " +
        methods);
  };
  const auto compute_outcomes = [&](double offset) {
    REQUIRE(try_run(x + offset,
                    R"([eigenfaces, fisherfaces, lda, dcv, cva, sirface, saveface, direct-lda, lpp,
      {kernel-pca: {kernel: [linear, rbf]}}, {kernel-fisher: {kernel: linear}},
      {none: {classifier: [nearest-neighbor, nearest-mean, qda, {svm: {kernel: [linear, rbf]}}]}}])")
                .status == 0);
    const Rows rows = workspace.read_rows("out/results.csv");
    return format_outcomes(rows) + " with " + join(get_column(rows, "dimensions"));
  };
  const std::string expected = compute_outcomes(0);
  for (const double offset : {1e3, 1e5, 1e6}) CHECK(compute_outcomes(offset) == expected);

  // At a large offset, the linear span of a class converges to the span of its deviations and the
  // all-ones vector.
  try_run(x + 1e5, "lrc");
  const std::string large_offset_outcomes = format_outcomes(workspace.read_rows("out/results.csv"));
  try_run(x + 1e7, "[lrc, {kernel-pca: {kernel: polynomial}}]");
  CHECK(format_outcomes(workspace.read_rows("out/results.csv")) ==
        large_offset_outcomes + " skipped");
  if (is_image) CHECK_CONTAINS(try_run(x / 100 + 1e6, "lda").errors, "Subtract the offset");
}

}  // namespace
}  // namespace facelab::test
