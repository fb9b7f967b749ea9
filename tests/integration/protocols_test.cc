#include <set>

#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

std::set<std::string> collect_values(const Rows& rows, const std::string& role,
                                     const std::string& name) {
  const std::vector<std::string> values = get_column(filter_rows(rows, {{"role", role}}), name);
  return {values.begin(), values.end()};
}

std::size_t count_common(const std::set<std::string>& a, const std::set<std::string>& b) {
  return std::ranges::count_if(a, [&](const std::string& value) { return b.contains(value); });
}

TEST_CASE("Each protocol produces its documented splits") {
  const Workspace workspace;
  const auto export_splits = [&](const std::string& protocol) {
    workspace.run_with_report(
        "datasets: {synthetic: {people: 4, size: 10x12}}\nmethods: none\nreport: {export: splits, "
        "figures: times}\nprotocol: " +
        protocol);
    return workspace.read_rows("out/splits.csv");
  };
  const auto get_names = [](const Rows& rows, const Row& filter) {
    return get_column(filter_rows(rows, filter), "name");
  };

  const Rows holdout =
      export_splits("{holdout: {train_per_class: 3, test_per_class: 2, repeats: 2}}");
  CHECK(get_names(holdout, {{"repeat", "1"}, {"class", "synthetic2"}, {"role", "train"}}).size() ==
        3);
  CHECK(get_names(holdout, {{"repeat", "1"}, {"class", "synthetic2"}, {"role", "test"}}).size() ==
        2);
  CHECK(get_names(holdout, {{"repeat", "1"}}) != get_names(holdout, {{"repeat", "2"}}));

  const Rows folds = export_splits("{k-fold: {folds: 3}}");
  const std::vector<std::string> test_names = get_names(folds, {{"role", "test"}});
  CHECK(std::set(test_names.begin(), test_names.end()).size() == 48);
  CHECK(get_names(folds, {{"fold", "2"}, {"class", "synthetic3"}, {"role", "test"}}).size() == 4);
  CHECK(get_single_row(workspace.read_rows("out/results.csv")).at("n_test") == "48");

  for (const char* protocol :
       {"{k-fold: {folds: 3, group_by: light}}", "{leave-one-out: {group_by: light}}"}) {
    std::set<int> lights;
    for (const std::string& index : get_column(
             filter_rows(export_splits(protocol), {{"fold", "1"}, {"role", "test"}}), "index")) {
      lights.insert(std::stoi(index) % 3);
    }
    CHECK(lights.size() == 1);
  }
  const Rows filtered = export_splits(
      "{by-attribute: {train: {shot: [1, 2]}, gallery: {shot: 3}, test: {light: left, pose: "
      "straight}}}");
  CHECK(get_names(filtered, {{"role", "gallery"}, {"class", "synthetic1"}}) ==
        std::vector<std::string>{"synthetic1/3"});
}

TEST_CASE("The training classes and the gallery classes can be disjoint") {
  const Workspace workspace;
  write_images(workspace, {4, 4, 4, 4, 4, 4});
  const Rows rows = workspace.run(R"(
datasets: {folder: {path: faces, pattern: '{class}/{shot}'}}
protocol: {by-attribute: {train: {class: [1, 2, 3, 4]}, gallery: {class: [5, 6], shot: [1, 2]}, test: {class: [5, 6], shot: [3, 4]}}}
methods: [none, cva, {eigenfaces: {dimensions: all}}])");
  CHECK(format_outcomes(rows) == "4 4 4");
}

TEST_CASE("Exported splits give the same results when imported") {
  const Workspace workspace;
  const std::string base_yaml =
      "datasets: {synthetic: {people: 5, size: 10x12}}\nnoise: gaussian\n" + kFiveMethods;
  workspace.run_with_report(
      base_yaml +
      "protocol: [{holdout: {train_per_class: [2, 4], repeats: 3}}, k-fold]\nreport: "
      "{export: splits, figures: times}");
  const Rows original = workspace.read_rows("out/results.csv");
  workspace.write("splits.csv", workspace.read("out/splits.csv"));
  CHECK(format_outcomes(workspace.run(base_yaml + "protocol: {from-file: {path: splits.csv}}")) ==
        format_outcomes(original));
  workspace.write("splits.csv", "index,role\n0,train\n12,train\n12,test\n");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(base_yaml + "protocol: {from-file: {path: splits.csv}}"),
      "both a test sample and a training or gallery sample");
}

TEST_CASE("Groups are preserved after class_by and in imported splits") {
  const Workspace workspace;
  const std::string base_yaml =
      "methods: {eigenfaces: {tune: {dimensions: [2, 3, 5, 8, 13]}}}\ndatasets: {synthetic: "
      "{people: 8, class_by: expression}}\n";
  workspace.run_with_report(
      base_yaml +
      "protocol: {k-fold: {group_by: original_class, repeats: 2}}\nreport: {export: "
      "splits, figures: times}");
  const Rows original = workspace.read_rows("out/results.csv");
  workspace.write("splits.csv", workspace.read("out/splits.csv"));
  CHECK(get_column(workspace.run(base_yaml + "protocol: {from-file: {path: splits.csv}}"),
                   "chosen") == get_column(original, "chosen"));
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(
          "methods: lda\ndatasets: synthetic\nprotocol: {from-file: {path: splits.csv}}"),
      "is of class 'synthetic");
}

TEST_CASE("Generic, enrolled and unknown classes are disjoint and vary by repeat") {
  const Workspace workspace;
  write_images(workspace, std::vector(10, 4));
  workspace.run_with_report(kFacesDataset + R"(
protocol: {holdout: {train_per_class: 1, generic_classes: 4, unknown_classes: 2, repeats: 4}}
methods: lda
report: {export: [splits, predictions], figures: open-set})");
  std::set<std::set<std::string>> generic_sets;
  for (const Row& result : workspace.read_rows("out/results.csv")) {
    const Rows split =
        filter_rows(workspace.read_rows("out/splits.csv"), {{"repeat", result.at("repeat")}});
    const std::set<std::string> generic_classes = collect_values(split, "train", "class");
    const std::set<std::string> test_classes = collect_values(split, "test", "class");
    generic_sets.insert(generic_classes);
    CHECK(count_common(generic_classes, test_classes) == 0);
    CHECK(test_classes.size() == 6);
    CHECK(count_common(collect_values(split, "gallery", "class"), test_classes) == 4);
    CHECK(fmt::format("{} {} {}", result.at("n_train"), result.at("n_test"),
                      result.at("n_test_unenrolled")) == "16 12 8");
  }
  CHECK(generic_sets.size() > 1);
  CHECK(filter_rows(workspace.read_rows("out/predictions.csv"), {{"enrolled", "false"}}).size() ==
        32);
  CHECK(list_files(workspace, "out/figures", "open-set-folder.csv").size() == 1);
  CHECK_CONTAINS(
      get_single_row(
          workspace.run(kFacesDataset +
                        "protocol: {holdout: {generic_classes: 9, repeats: 1}}\nmethods: lda"))
          .at("reason"),
      "fewer than two to enroll");
}

TEST_CASE("learn_on equals one dataset with disjoint training classes, whatever the class names") {
  const Workspace workspace;
  write_synthetic_faces(workspace, "people: 12, images: 6, size: 14x16");
  for (int k = 1; k <= 12; ++k) {
    fs::create_directories(workspace.path(k <= 6 ? "training" : "enrolled"));
    fs::copy(workspace.path(fmt::format("faces/synthetic{}", k)),
             workspace.path(fmt::format("{}/{}", k <= 6 ? "training" : "enrolled", (k - 1) % 6)));
  }
  const std::string methods =
      "\nmethods: [lda, cva, none, {eigenfaces: {tune: {dimensions: [2, 20]}}}, {dcv: {preprocess: "
      "z-score}}]";
  const std::string expected = format_outcomes(workspace.run(kFacesDataset + R"(
protocol: {by-attribute: {train: {class: &t [synthetic1, synthetic2, synthetic3, synthetic4, synthetic5, synthetic6]},
  gallery: {class: &o [synthetic7, synthetic8, synthetic9, synthetic10, synthetic11, synthetic12], index: [1, 2]},
  test: {class: *o, index: {from: 3, to: 6}}}})" + methods));
  const auto make_yaml = [&](const std::string& protocol,
                             const std::string& training_dataset = "{folder: {path: training}}") {
    return fmt::format(
        "datasets: {{folder: {{path: enrolled}}}}\nprotocol: {{{}, learn_on: {}}}}}{}", protocol,
        training_dataset, methods);
  };
  CHECK(format_outcomes(workspace.run(make_yaml(
            "by-attribute: {gallery: {index: [1, 2]}, test: {index: [3, 4, 5, 6]}"))) == expected);
  fs::remove_all(workspace.path("out"));
  workspace.run_with_report(make_yaml("first: {train_per_class: 2") +
                            "\nreport: {export: splits, figures: scatter}");
  CHECK(format_outcomes(workspace.read_rows("out/results.csv")) == expected);
  workspace.write("splits.csv", workspace.read("out/splits.csv"));
  workspace.write("rerun.yaml", workspace.read("out/run.yaml"));
  CHECK(format_outcomes(workspace.run(workspace.read("rerun.yaml"))) == expected);
  CHECK(format_outcomes(workspace.run(make_yaml("from-file: {path: splits.csv"))) == expected);

  CHECK_CONTAINS(
      workspace.run(make_yaml("first: {train_per_class: 2", "{folder: {path: faces}}"))[0].at(
          "reason"),
      "exact copy");
  CHECK_CONTAINS(
      workspace.run_expecting_rejection(make_yaml("first: {train_per_class: 2", "synthetic")),
      "resize: 14x16");
  CHECK_CONTAINS(workspace.run_expecting_rejection(make_yaml("holdout: {generic_classes: 2")),
                 "generic_classes");
  CHECK_CONTAINS(workspace.run_expecting_rejection(make_yaml("k-fold: {folds: 2")),
                 "'learn_on' is not a parameter");
}

TEST_CASE("holdout never splits a group, whether groups are nested in classes or crossed") {
  const Workspace workspace;
  std::string table = "class,person,light,x\n";
  for (int i = 0; i < 96; ++i) table += fmt::format("c{},p{},l{},{}\n", i / 48, i / 8, i % 8, i);
  workspace.write("t.csv", table);
  const auto [settings, group_size, expected_train_count] =
      GENERATE(std::tuple("group_by: person, train_fraction: 0.7", 8, 64),
               std::tuple("group_by: person, train_per_class: 10", 8, 20),
               std::tuple("group_by: light, train_per_class: 12", 0, 24));
  workspace.run_with_report(
      fmt::format("datasets: {{table: {{path: t.csv, attributes: [person, light]}}}}\nprotocol: "
                  "{{holdout: {{{}, repeats: 3}}}}\n"
                  "methods: none\nreport: {{export: splits, figures: scatter}}",
                  settings));
  for (const char* repeat : {"1", "2", "3"}) {
    Rows split = filter_rows(workspace.read_rows("out/splits.csv"), {{"repeat", repeat}});
    for (Row& row : split) {
      const int i = std::stoi(row.at("index"));
      row["group"] = std::to_string(group_size > 0 ? i / group_size : i % 8);
    }
    CHECK(count_common(collect_values(split, "train", "group"),
                       collect_values(split, "test", "group")) == 0);
    CHECK(std::ssize(filter_rows(split, {{"role", "train"}})) == expected_train_count);
    CHECK(collect_values(split, "test", "class").size() == 2);
  }
}

TEST_CASE("index is the position of a sample in its class, and predictions include attributes") {
  const Workspace workspace;
  workspace.write("t.csv", "class,site,x\na,n,1\nb,n,10\na,s,2\nb,s,11\nb,e,12\na,e,3\n");
  workspace.run_with_report(R"(
datasets: {table: {path: t.csv, attributes: site, where: {index: [2, 3]}}}
protocol: {by-attribute: {train: {index: 2}, test: {index: 3}}}
methods: none
report: {export: predictions, figures: scatter})");
  const Row row = get_single_row(workspace.read_rows("out/predictions.csv"), {{"class", "b"}});
  CHECK(fmt::format("{} {} {}", row.at("site"), row.at("attribute_index"), row.at("score")) ==
        "e 3 -1");
}

}  // namespace
}  // namespace facelab::test
