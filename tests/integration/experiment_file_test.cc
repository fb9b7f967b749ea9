#include <boost/algorithm/string/replace.hpp>

#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kSyntheticDataset =
    "datasets: [{synthetic: {people: 4, images: 6, size: 16x18}}]\n";

TEST_CASE("All errors in an experiment file are reported together, with line and remedy") {
  const std::string errors =
      Workspace().run_expecting_rejection(kSyntheticDataset + R"(protocl: holdout
noise:
  - salt-pepper: {probability: 1.5}
  - rotate-blur: {degrees: [1, 2], mask: [1, 2, 3], zip: [degrees, mask]}
methods:
  - eigenface
  - lda: {regularisation: 0.1}
  - fisherfaces: {scaling: unti, dimensions: many}
  - dcv: {dimensions: 2, dimensions: 3}
  - eigenfaces: {variance: 0.9, dimensions: 3}
  - cva: {classifier: qda}
  - lda:
    dimensions: 2
seed: -1
)");
  for (const char* fragment :
       {"e.yaml:2: 'protocl' is not a section of an experiment. Did you mean 'protocol'?",
        "e.yaml:4: 'probability' must be a number from 0 to 1, not '1.5'",
        "e.yaml:5: 'zip' requires lists of equal length, but 'degrees' has 2, 'mask' has 3",
        "e.yaml:7: 'eigenface' is not a method. Did you mean 'eigenfaces'?",
        "e.yaml:8: 'regularisation' is not a parameter of lda. Did you mean 'regularization'?",
        "not 'unti'. Did you mean 'unit'?", "e.yaml:9: 'dimensions' must be an integer",
        "e.yaml:10: the key 'dimensions' is repeated", "e.yaml:11: set 'variance' or 'dimensions'",
        "e.yaml:12: cva outputs class scores",
        "e.yaml:14: 'dimensions' has the same indentation as 'lda'", "e.yaml:15: 'seed' must be"}) {
    CHECK_CONTAINS(errors, fragment);
  }
}

TEST_CASE("Invalid experiment files are rejected with the cause") {
  const Workspace workspace;
  workspace.write("t.csv", "x,y,class\n1,2,a\n3,4,b\n");
  const std::string lda = kSyntheticDataset + "methods: lda\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "contains nothing"},
      {kSyntheticDataset, "'methods' is required"},
      {kSyntheticDataset + "methods: [lda, lda]", "appears twice"},
      {kSyntheticDataset + "methods: svm", "is a classifier"},
      {lda + "preprocess: [none, standardize]", "one chain"},
      {kSyntheticDataset + "methods: [{lda: {dimensions: [2, 2.0]}}]", "appears twice"},
      {kSyntheticDataset + "methods: [{lda: {dimensions: []}}]", "not a list"},
      {kSyntheticDataset + "methods: [{lda: {dimensions:2}}]", "space after the colon"},
      {kSyntheticDataset + "methods: [{lda: {dimensions: 2, tune: {dimensions: [1]}}}]",
       "both set and tuned"},
      {kSyntheticDataset + "methods:\n  - lda:\n      as: 'open", "never closed"},
      {kSyntheticDataset + "methods:\n\t- lda", "not tabs"},
      {lda + "---\nseed: 2", "second document"},
      {kSyntheticDataset + "methods: &a [*a]", "contains it"},
      {lda + "# caf\xe9", "e.yaml:3: the file is not UTF-8"},
      {"datasets: orl\nmethods: lda", "facelab fetch orl"},
      {"datasets: {table: {path: t.csv}}\nmethods: lda\nnoise: salt-pepper", "which is a table"},
      {"datasets: {synthetic: {where: {light: [front, up]}}}\nmethods: lda",
       "Found: front, left, right"},
      {"datasets: {synthetic: {where: {class: synthetic1}}}\nmethods: lda", "one class"},
      {"datasets: {synthetic: {crop: 99x9}}\nmethods: lda", "does not fit"},
      {lda + "protocol: {by-attribute: {train: {shot: [1, 2]}, test: {shot: [2, 3]}}}",
       "overlaps 'train'"},
      {lda + "protocol: {k-fold: {group_by: sesion}}", "no attribute 'sesion'"},
      {lda + "noise: {label-flip: {apply_to: test}}", "one of train"},
  };
  for (const auto& [yaml, message] : cases)
    CHECK_CONTAINS(workspace.run_expecting_rejection(yaml, {"--data-dir", "."}), message);
}

TEST_CASE("Experiment files that exceed a limit are rejected") {
  const Workspace workspace;
  std::string aliases = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 12; ++i) {
    aliases +=
        fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  std::string long_list = "[1";
  for (int i = 2; i <= 2000; ++i) long_list += fmt::format(", {}", i);
  long_list += "]";
  CHECK_CONTAINS(workspace.run_expecting_rejection(aliases), "limit of 200000 values");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection("a: " + std::string(100, '[') + std::string(100, ']')),
      "limit of 32 levels");
  CHECK_CONTAINS(workspace.run_expecting_rejection("#" + std::string(2 << 20, ' ')),
                 "exceeds the limit of 1048576");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(
          kSyntheticDataset +
          fmt::format("methods: {{eigenfaces: {{drop: {0}, dimensions: {0}}}}}", long_list)),
      "limit of 100000");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(
          kSyntheticDataset +
          fmt::format("methods: {{lda: {{dimensions: {0}}}}}\nnoise: {{shift: {{pixels: {0}}}}}",
                      long_list)),
      "limit of 1000000");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection("datasets: {synthetic: {resize: 9000x9000}}\nmethods: lda"),
      "pixels an image");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(
          kSyntheticDataset + "methods: lda\nprotocol: {leave-one-out: {repeats: 99999}}"),
      "1000000 splits");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(kSyntheticDataset + "methods: lda", {"--memory", "1M"}),
      "memory limit");
}

TEST_CASE("Equivalent YAML syntax and encodings give identical results") {
  const Workspace workspace;
  const std::string canonical = kSyntheticDataset + R"(protocol: {holdout: {repeats: 10}}
methods:
  - lda: {regularization: 0.001, dimensions: 2}
  - lda: {regularization: 0.001, dimensions: 3}
)";
  const Rows expected = workspace.run(canonical);
  CHECK(workspace.run("\ufeff" + boost::replace_all_copy(canonical, "\n", "\r\n")) == expected);
  CHECK(workspace.run(R"(---
datasets:
  synthetic: {people: 4, images: 6, size: 16x18}
protocol: {holdout: {repeats: 010}}
methods:
  - lda: &shared {regularization: 1e-3, dimensions: 2.0}
  - lda:
      <<: *shared
      dimensions: "3"
classifiers: nearest-neighbor
noise:
)") == expected);
  CHECK(workspace.run(workspace.read("out/run.yaml")) == expected);
  CHECK_CONTAINS(workspace.read("out/run.yaml"), "train_fraction: 0.5");
}

TEST_CASE("Sweeps form a product, zips pair values, and per-method steps override global steps") {
  const Rows rows =
      Workspace().run(kSyntheticDataset + R"(protocol: {first: {train_per_class: [2, 3]}}
noise:
  - rotate-blur: {degrees: [0, 3], mask: [1, 2], zip: [degrees, mask], then: {blur: {sigma: 1}}}
preprocess: [[standardize], [median, standardize]]
methods:
  - eigenfaces: {dimensions: [2, 3], drop: [0, 1]}
  - cva: {preprocess: none}
  - dcv: {as: overridden, preprocess: [unit-length], classifier: nearest-mean}
classifiers:
  - nearest-neighbor: {metric: [euclidean, cosine]}
)");
  CHECK(rows.size() == 2UL * 2 * (4 * 2 * 2 + 1 + 1));
  const Rows selected = filter_rows(rows, {{"train_per_class", "3"}, {"noise_level", "3"}});
  CHECK(selected[0].at("noise") == "rotate-blur+blur");
  CHECK(selected[0].at("noise_settings") == "apply_to=test mask=2 blur.apply_to=test blur.sigma=1");
  CHECK(selected[0].at("method_settings") == "dimensions=2 drop=0 whiten=false");
  CHECK(get_single_row(selected, {{"method", "cva"}, {"preprocess", ""}}).at("classifier").empty());
  CHECK(get_single_row(selected, {{"method", "overridden"}, {"preprocess", "unit-length"}})
            .at("classifier") == "nearest-mean");
  CHECK(filter_rows(selected, {{"preprocess", "median+standardize"},
                               {"preprocess_settings", "median.size=3"}})
            .size() == 8);
}

TEST_CASE("A range is equivalent to the list of its values") {
  const Workspace workspace;
  const auto compute_results = [&](const char* levels, const char* dimensions) {
    workspace.run(kPipelineGrid +
                  fmt::format("noise: {{gaussian: {{sigma: {}}}}}\nmethods: [{{eigenfaces: "
                              "{{dimensions: {}}}}}, {{lda: {{tune: {{dimensions: {}}}}}}}]",
                              levels, dimensions, dimensions));
    return workspace.read("out/results.csv");
  };
  CHECK(compute_results("{from: 0, to: 0.35, step: 0.1}", "[1, {from: 4, to: 2}]") ==
        compute_results("[0, 0.1, 0.2, 0.3]", "[1, 4, 3, 2]"));
  for (const auto& [range, message] : {std::pair("{from: 0, to: 0.5}", "requires 'step'"),
                                       {"{from: 0, to: 1, step: -1}", "cannot have the step"},
                                       {"{from: 0, to: 1, step: 1e-9}", "limit of 10000"},
                                       {"{from: 0, too: 1}", "Did you mean 'to'"},
                                       {"{from: 9, to: 11}", "from 0 to 10"}}) {
    CHECK_CONTAINS(
        workspace.run_expecting_rejection(
            kPipelineGrid + fmt::format("methods: lda\nnoise: {{gaussian: {{sigma: {}}}}}", range)),
        message);
  }
}

}  // namespace
}  // namespace facelab::test
