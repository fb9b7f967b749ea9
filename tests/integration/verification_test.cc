#include "support/csv_rows.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/verification_reference.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

/// Trains a model on the rows of one split, and computes the measures from `predict`'s scores.
arma::vec compute_measures_from_predict(const Workspace& workspace, const Rows& split) {
  std::string text = "name,role\n";
  std::vector<std::string> command = {get_program_path(), "predict", "m.model", "--top", "99"};
  for (const Row& row : split) {
    text += row.at("name") + "," + row.at("role") + "\n";
    if (row.at("role") == "test") command.push_back("faces/" + row.at("name"));
  }
  workspace.write("split.csv", text);
  workspace.run_tool({get_program_path(), "train", "one.yaml", "--out", "m.model"});
  std::vector<double> genuine;
  std::vector<double> impostor;
  for (const Row& row : parse_rows(workspace.run_tool(command))) {
    (row.at("file").starts_with("faces/" + row.at("class") + "/") ? genuine : impostor)
        .push_back(get_number(row, "score"));
  }
  return compute_reference_measures(arma::vec(genuine), arma::vec(impostor));
}

TEST_CASE("Open-set measures match those computed from the exported scores") {
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {synthetic: {people: 24, size: 14x16}}
protocol: {holdout: {train_per_class: 2, unknown_classes: 12, repeats: 1}}
noise: {gaussian: {sigma: 0.1}}
methods: [{eigenfaces: {classifier: [nearest-neighbor, svm]}}, cva]
report: {export: predictions, figures: open-set})");
  for (const Row& measured : workspace.read_rows("out/measures.csv")) {
    const Rows rows = filter_rows(workspace.read_rows("out/predictions.csv"),
                                  {{"classifier", measured.at("classifier")}});
    const Rows unenrolled = filter_rows(rows, {{"enrolled", "false"}});
    const Rows enrolled = filter_rows(rows, {{"enrolled", "true"}});
    const auto compute_accept_rate = [](const Rows& probes, double threshold,
                                        bool must_be_correct) {
      return static_cast<double>(std::ranges::count_if(
                 probes,
                 [&](const Row& row) {
                   return get_number(row, "score") >= threshold &&
                          (!must_be_correct || row.at("predicted") == row.at("class"));
                 })) /
             static_cast<double>(probes.size());
    };
    CHECK(get_number(measured, "accuracy_mean") ==
          Approx(compute_accept_rate(enrolled, -1e300, true)));
    for (const double max_far : {0.1, 0.01}) {
      double best_rate = 0;
      for (const Row& row : rows) {
        if (compute_accept_rate(unenrolled, get_number(row, "score"), false) <= max_far)
          best_rate =
              std::max(best_rate, compute_accept_rate(enrolled, get_number(row, "score"), true));
      }
      if (max_far == 0.1) CHECK(best_rate > 0);
      CHECK(get_number(measured, fmt::format("dir_at_far_{}_mean", max_far)) == Approx(best_rate));
    }
    for (const Row& row : enrolled)
      CHECK((get_number(row, "class_score") < get_number(row, "score")) == (row.at("rank") != "1"));
  }
}

TEST_CASE("Verification measures match the scores of predict, for each classifier and protocol") {
  const Workspace workspace;
  write_synthetic_faces(workspace, "people: 8, images: 6, size: 16x18");
  std::string list = "file,class,shot,half\n";
  for (int i = 0; i < 48; ++i) {
    list += fmt::format("synthetic{0}/{1}.pgm,synthetic{0},{1},{2}\n", i / 6 + 1, i % 6 + 1, i % 2);
  }
  workspace.write("list.csv", list);
  const std::string data = "datasets: {list: {path: list.csv, root: faces}}\nmethods: ";
  const std::string pipeline =
      GENERATE("{eigenfaces: {dimensions: 6}}", "{lda: {classifier: {nearest-neighbor: {k: 3}}}}",
               "{fisherfaces: {classifier: {nearest-neighbor: {metric: cosine}}}}",
               "{none: {classifier: {nearest-neighbor: {metric: chi-square}}}}",
               "{dcv: {classifier: nearest-mean}}", "{lda: {classifier: qda}}",
               "{eigenfaces: {classifier: svm}}", "cva", "crc", "lrc");
  workspace.write("one.yaml", data + pipeline + "\nprotocol: {from-file: {path: split.csv}}");
  workspace.run_with_report(data + pipeline + R"(
protocol:
  - holdout: {train_per_class: 3, repeats: 2}
  - first: {train_per_class: 4}
  - k-fold: {folds: 3}
  - leave-one-out: {group_by: half}
  - by-attribute: {train: {shot: [1, 2]}, gallery: {shot: [3, 4]}, test: {shot: [5, 6]}}
report: {export: splits, figures: times})");
  for (const Row& measures_row : workspace.read_rows("out/measures.csv")) {
    INFO(pipeline << " under " << measures_row.at("protocol"));
    std::map<std::string, Rows> splits;
    for (const Row& row : filter_rows(workspace.read_rows("out/splits.csv"),
                                      {{"protocol", measures_row.at("protocol")}})) {
      splits[row.at("repeat") + " " + row.at("fold")].push_back(row);
    }
    arma::vec mean(kVerificationMeasures.size());
    for (const auto& [name, rows] : splits)
      mean += compute_measures_from_predict(workspace, rows) / splits.size();
    for (Index i = 0; i < mean.n_elem; ++i) {
      if (std::isnan(mean[i])) {
        CHECK(measures_row.at(kVerificationMeasures[i] + "_mean").empty());
      } else {
        CHECK(get_number(measures_row, kVerificationMeasures[i] + "_mean") == Approx(mean[i]));
      }
    }
  }
}

TEST_CASE("Leave-one-out has no verification measures, and the report explains why") {
  const Workspace workspace;
  workspace.run_with_report(
      "datasets: {synthetic: {people: 4, size: 10x12}}\nprotocol: leave-one-out\nmethods: "
      "lda\nreport: {measures: eer}");
  CHECK(get_single_row(workspace.read_rows("out/measures.csv")).at("eer_mean").empty());
  CHECK_CONTAINS(workspace.read("out/report.html"), "no verification figures");
}

}  // namespace
}  // namespace facelab::test
