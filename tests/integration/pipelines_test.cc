#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("A method gives the same results as a preprocessing step, with or without tuning") {
  const Workspace workspace;
  const std::string method =
      GENERATE("eigenfaces: {dimensions: 5}", "lda: {tune: {dimensions: [1, 3, 6]}}",
               "lbph: {grid: 2}", "saveface: {}", "kernel-pca: {}");
  const std::string grid = kPipelineGrid + "noise: {gaussian: {sigma: 0.15}}\n";
  const Rows direct = workspace.run(grid + "methods: {" + method + "}");
  const Rows as_step = workspace.run(grid + "methods: none\npreprocess: {" + method + "}");
  INFO(method);
  CHECK(format_outcomes(as_step) == format_outcomes(direct));
  if (method.starts_with("lda")) CHECK(as_step[0].at("chosen") == "lda." + direct[0].at("chosen"));
}

TEST_CASE("Incompatible steps are rejected before any computation") {
  const Workspace workspace;
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(kPipelineGrid + "methods: {lbph: {preprocess: gabor}}"),
      "comes after gabor");
  CHECK_CONTAINS(workspace.run_expecting_rejection(
                     kPipelineGrid + "methods: lda\npreprocess: [eigenfaces, median]"),
                 "comes after eigenfaces");
  CHECK_CONTAINS(workspace.run_expecting_rejection(kPipelineGrid +
                                                   std::string("methods: lda\npreprocess: cva")),
                 "cannot be a preprocessing step");
  CHECK_CONTAINS(workspace.run_expecting_rejection(kPipelineGrid +
                                                   std::string("methods: {lda: {tune_on: noisy}}")),
                 "no effect without 'tune'");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(kPipelineGrid + "methods: {lda: {augment: label-flip}}"),
      "nor label noise");
}

TEST_CASE("Augmentation and test noise use independent random streams") {
  // With the same random stream, each probe would equal an augmented copy of itself.
  const Workspace workspace;
  workspace.run_with_report(R"(
datasets: {synthetic: {people: 3, images: 4, size: 10x12}}
protocol: resubstitution
noise: {salt-pepper: {probability: 0.3}}
methods: {none: {augment: {salt-pepper: {probability: 0.3, copies: 3}}}}
report: {export: [predictions, features], figures: scatter})");
  for (const Row& row : workspace.read_rows("out/predictions.csv"))
    CHECK(get_number(row, "score") < -100);
  const std::string features = workspace.read(
      "out/arrays/" + list_files(workspace, "out/arrays", "train-features.npy").at(0));
  CHECK_CONTAINS(features.substr(0, 128), "(48, 120)");
  CHECK(get_single_row(workspace.read_rows("out/results.csv")).at("method_settings") ==
        "augment=salt-pepper augment.copies=3 augment.probability=0.3");
}

}  // namespace
}  // namespace facelab::test
