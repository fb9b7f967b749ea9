#include "support/csv_rows.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("DCV and CVA have 100% accuracy on their training set") {
  const Rows rows = Workspace().run(
      "datasets: synthetic\nprotocol: resubstitution\nmethods: [cva, {dcv: {classifier: "
      "nearest-mean}}]");
  CHECK(format_outcomes(rows) == "240 240");
}

TEST_CASE("Saveface exceeds Sirface by 20 points if classes differ only in covariance") {
  const Workspace workspace;
  workspace.run(R"(
datasets: [{gaussian: {per_class: 300, features: 6, mean_dimensions: 0, variance_dimensions: 2, variance_ratio: 100}}]
protocol: {holdout: {train_per_class: 200, repeats: 5}}
methods: [saveface, sirface]
classifiers: [nearest-neighbor, qda])");
  for (const char* classifier : {"nearest-neighbor", "qda"}) {
    const Rows rows =
        filter_rows(workspace.read_rows("out/summary.csv"), {{"classifier", classifier}});
    CHECK(get_number(get_single_row(rows, {{"method", "saveface"}}), "accuracy_mean") >
          get_number(get_single_row(rows, {{"method", "sirface"}}), "accuracy_mean") + 0.2);
  }
}

TEST_CASE(
    "Dimension tests without power are skipped, and truncation at tied eigenvalues is noted") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: [{synthetic: {people: 3}}]
protocol: {first: {train_per_class: 5}}
methods:
  - sirface: {as: literal, pca_dimensions: all, choose_by: [chi-square, permutation]}
  - sirface: {as: powerless, choose_by: chi-square}
  - saveface: {as: tied, pca_dimensions: all, dimensions: 5}
  - sirface
  - saveface
report: {figures: spectrum})");
  const Rows rows = workspace.read_rows("out/results.csv");
  CHECK(get_column(rows, "status") ==
        std::vector<std::string>{"skipped", "skipped", "skipped", "ok", "ok", "ok"});
  for (int i = 0; i < 3; ++i) CHECK_CONTAINS(rows[i].at("reason"), "could not have rejected");
  CHECK_CONTAINS(rows[3].at("reason"), "tied eigenvalues");
  CHECK_CONTAINS(rows[5].at("chosen"), "pca_dimensions=");
  CHECK(get_number(get_single_row(workspace.read_rows("out/dimension_tests.csv"),
                                  {{"method", "literal"}, {"test", "chi-square"}}),
                   "statistic") == Approx(30));
  const Rows spectrum = filter_rows(workspace.read_rows("out/spectra.csv"), {{"method", "tied"}});
  CHECK(get_number(spectrum.at(11), "eigenvalue") == Approx(2));
  CHECK(get_number(spectrum.at(12), "eigenvalue") == Approx(1));
}

TEST_CASE("Robust coding tolerates noise on which DCV fails, and reports its pixel weights") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: [{synthetic: {people: 8, images: 24}}]
protocol: {first: {train_per_class: 20}}
noise: [{salt-pepper: {probability: 0.6}}]
methods: [robust-coding, dcv]
report: {figures: pictures})");
  const Rows rows = workspace.read_rows("out/results.csv");
  CHECK(get_number(get_single_row(rows, {{"method", "robust-coding"}}), "accuracy") > 0.9);
  CHECK(get_number(get_single_row(rows, {{"method", "dcv"}}), "accuracy") < 0.6);
  CHECK_CONTAINS(workspace.read("out/report.html"), "Trusted pixels");
}

TEST_CASE("The lbph distance matches OpenCV's LBPHFaceRecognizer") {
  const Workspace workspace;
  workspace.write("faces/a/1.pgm", encode_pgm(make_patterned_image(42, 34)));
  workspace.write("faces/b/1.pgm", encode_pgm({255 - make_patterned_image(42, 34).pixels}));
  workspace.write("probe.pgm", encode_pgm({arma::fliplr(make_patterned_image(42, 34).pixels)}));
  workspace.write(
      "e.yaml",
      "datasets: {folder: {path: faces}}\nmethods: lbph\nclassifiers: {nearest-neighbor: "
      "{metric: chi-square}}");
  workspace.run_tool({get_program_path(), "train", "e.yaml", "--out", "m.model"});
  // cv2.face.LBPHFaceRecognizer_create().predict() on the same images.
  CHECK(get_number(get_single_row(parse_rows(workspace.run_tool(
                       {get_program_path(), "predict", "m.model", "probe.pgm"}))),
                   "score") == Approx(-170.1723).epsilon(0.01));
}

}  // namespace
}  // namespace facelab::test
