// Accuracy targets on real datasets. Skipped unless FACELAB_DATA is set.

#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

double read_mean_accuracy(const Workspace& workspace, const Row& filter) {
  return get_number(get_single_row(workspace.read_rows("out/summary.csv"), filter),
                    "accuracy_mean");
}

std::vector<double> compute_mean_accuracies(const std::string& yaml) {
  const Workspace workspace;
  CHECK(filter_rows(workspace.run(yaml), {{"status", "skipped"}}).empty());
  std::vector<double> means;
  for (const Row& row : workspace.read_rows("out/summary.csv"))
    means.push_back(get_number(row, "accuracy_mean"));
  return means;
}

void check_min_accuracies(const std::string& yaml, const std::vector<double>& targets) {
  const std::vector<double> means = compute_mean_accuracies(yaml);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    fmt::print("{:.4f} against a target of {}\n", means.at(i), targets[i]);
    CHECK(means[i] >= targets[i]);
  }
}

TEST_CASE("On ORL, Gabor features, augmentation and noisy validation each improve LDA") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  const std::string orl = "datasets: orl\nprotocol: {holdout: {train_per_class: 5}}\n";
  workspace.run(orl + "methods: {lda: {preprocess: gabor}}");
  CHECK(read_mean_accuracy(workspace, {}) >= 0.96);

  workspace.run(orl + R"(
noise: {salt-pepper: {probability: 0.3}}
methods:
  - lda: {as: augmented, regularization: 10, augment: {salt-pepper: {probability: 0.3, copies: 4}}}
  - lda: {as: tuned, tune: {regularization: &all [0.01, 1, 100]}, tune_on: noisy}
  - lda: {regularization: *all})");
  CHECK(read_mean_accuracy(workspace, {{"method", "augmented"}}) >= 0.9);
  for (const Row& candidate :
       filter_rows(workspace.read_rows("out/summary.csv"), {{"method", "lda"}})) {
    CHECK(read_mean_accuracy(workspace, {{"method", "tuned"}}) >=
          get_number(candidate, "accuracy_mean") - 0.03);
  }
}

TEST_CASE("Sirface and Saveface reach their target accuracy on images with default settings",
          "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const auto make_yaml = [](const char* dataset, int size, const char* method) {
    return fmt::format(
        "datasets: [{}]\nprotocol: {{holdout: {{train_per_class: {}, repeats: 20, group_by: "
        "none}}}}\npreprocess: "
        "standardize\nmethods: {}",
        dataset, size, method);
  };
  check_min_accuracies(
      make_yaml("yaleb: {classes: [20, 3], where: {subset: [1, 2, 3]}}", 5, "sirface"),
      {0.96, 0.92});
  check_min_accuracies(
      make_yaml("yaleb: {classes: 3, where: {subset: [1, 2, 3, 4]}}", 10, "saveface"), {0.93});
  check_min_accuracies(make_yaml("cmu: {class_by: pose}", 60, "saveface"), {0.87});
  check_min_accuracies(make_yaml("orl", 6, "saveface"), {0.90});
}

TEST_CASE("Robust coding tolerates heavy noise on Yale B", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  check_min_accuracies(R"(
datasets: {yaleb: {resize: 84x96}}
protocol: {by-attribute: {train: {subset: [1, 2]}, test: {subset: 3}}}
noise: [{random-pixels: {probability: [0.7, 0.8]}}, {occlusion: {area: 0.4}}]
methods: robust-coding)",
                       {0.99, 0.93, 0.97});
}

TEST_CASE("Robust coding tolerates heavy noise on ORL", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  check_min_accuracies(R"(
datasets: orl
protocol: {holdout: {train_per_class: 6, repeats: 20}}
noise: {salt-pepper: {probability: [0, 0.5, 0.8]}}
methods: robust-coding)",
                       {0.94, 0.93, 0.90});
}

TEST_CASE("The bundled lighting pipeline reaches 98% on every Yale B subset", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Rows rows = Workspace().run(read_bundled_experiment("yaleb-lighting.yaml"));
  const Rows pipeline_rows = filter_rows(rows, {{"method", rows.back().at("method")}});
  REQUIRE(pipeline_rows.size() == 4);
  for (const Row& row : pipeline_rows) CHECK(get_number(row, "accuracy") >= 0.98);
}

TEST_CASE("On real faces, each classifier and protocol gives the expected verification measures",
          "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const auto compute_measures = [](const std::string& yaml) {
    const Workspace workspace;
    workspace.run_with_report(yaml + "\nreport: {figures: times}");
    return workspace.read_rows("out/measures.csv");
  };
  const Rows folds = compute_measures(
      "datasets: orl\nprotocol: k-fold\nmethods: [{lda: {tune: {regularization: [0.001, 0.1, 10, "
      "1000]}}}, saveface]");
  CHECK(get_number(folds[0], "eer_mean") < 0.02);
  CHECK(get_number(folds[1], "eer_mean") < 0.08);
  const Rows cmu = compute_measures(
      "datasets: cmu\nmethods: eigenfaces\nclassifiers: [nearest-neighbor, nearest-mean]");
  CHECK(get_number(cmu[0], "eer_mean") == Approx(0.016).margin(0.005));
  CHECK(get_number(cmu[1], "eer_mean") == Approx(0.055).margin(0.01));
  CHECK(get_number(compute_measures("datasets: orl\nmethods: lda\nclassifiers: qda")[0],
                   "tar_at_far_0.001_mean") > 0.92);
}

}  // namespace
}  // namespace facelab::test
