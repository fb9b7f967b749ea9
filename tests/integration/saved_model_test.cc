#include "support/csv_rows.h"
#include "support/experiments.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("A saved model with steps or augmentation reproduces the scores of the run") {
  const Workspace workspace;
  write_synthetic_faces(workspace, "people: 6, images: 6, size: 24x26");
  const std::string method =
      GENERATE("lda: {preprocess: [hog]}",
               "lda: {preprocess: [{lbp: {grid: 2}}, {eigenfaces: {tune: {dimensions: [3, 9]}}}]}",
               "cva: {preprocess: standardize, augment: [{shift: {copies: 2}}, blur]}",
               "none: {preprocess: {gamma: {tune: {gamma: [0.5, 2]}}}}");
  workspace.run_with_report(
      "datasets: {folder: {path: faces}}\nprotocol: {first: {train_per_class: 4}}\nreport: "
      "{export: predictions, figures: scatter}\nmethods: {" +
      method + "}");
  workspace.run_tool({get_program_path(), "train", "e.yaml", "--out", "m.model"});
  const Rows predicted =
      parse_rows(workspace.run_tool({get_program_path(), "predict", "m.model", "faces"}));
  for (const Row& row : workspace.read_rows("out/predictions.csv")) {
    CHECK(get_number(get_single_row(predicted, {{"file", "faces/" + row.at("name")}}), "score") ==
          Approx(get_number(row, "score")).epsilon(1e-6));
  }
}

TEST_CASE("A saved model reproduces the predictions of the run") {
  const Workspace workspace;
  std::vector<std::string> probes;
  write_synthetic_faces(workspace, "people: 5, images: 8");
  for (int i = 0; i < 20; ++i)
    probes.push_back(fmt::format("faces/synthetic{}/{}.pgm", i / 4 + 1, i % 4 + 5));
  workspace.run_with_report(R"(
datasets: {folder: {path: faces, crop: 50x60, resize: 25x30}}
protocol: {first: {train_per_class: 4}}
preprocess: [median, standardize]
methods: [{eigenfaces: {tune: {dimensions: [3, 6]}}}, cva, kernel-pca, saveface, {lda: {preprocess: z-score, classifier: svm}}]
report: {export: predictions, figures: times})");
  for (const char* method : {"eigenfaces", "cva", "kernel-pca", "saveface", "lda"}) {
    INFO(method);
    workspace.run_tool(
        {get_program_path(), "train", "e.yaml", "--method", method, "--out", "m.model"});
    std::vector<std::string> command = {get_program_path(), "predict", "m.model"};
    command.append_range(probes);
    CHECK(get_column(parse_rows(workspace.run_tool(command)), "class") ==
          get_column(filter_rows(workspace.read_rows("out/predictions.csv"), {{"method", method}}),
                     "predicted"));
  }
  CHECK(get_single_row(parse_rows(workspace.run_tool({get_program_path(), "predict", "m.model",
                                                      probes[0], "--threshold", "99"})))
            .at("class") == "unknown");
  CHECK(workspace.run_facelab({"train", "e.yaml", "--out", "m.model"}).status == 2);
  CHECK_CONTAINS(
      workspace.run_facelab({"train", "e.yaml", "--method", "cva", "--out", "e.yaml"}).errors,
      "not replaced");

  const std::string model = workspace.read("m.model");
  for (const auto& [bytes, cause] : Row{{model.substr(0, model.size() - 1), "damaged"},
                                        {std::string(model).replace(900, 3, "???"), "damaged"},
                                        {std::string(model).replace(14, 1, "9"), "newer"},
                                        {"", "not a model"}}) {
    workspace.write("invalid.model", bytes);
    const ProgramResult result = workspace.run_facelab({"predict", "invalid.model", probes[0]});
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.errors, cause);
  }
}

TEST_CASE("A saved threshold rejects unenrolled probes, and predict accepts directories") {
  const Workspace workspace;
  write_images(workspace, std::vector(6, 5));
  workspace.write("probes/directory/unenrolled.pgm", encode_pgm(make_patterned_image(12, 10)));
  workspace.write("probes/enrolled.pgm", workspace.read("faces/3/1.pgm"));
  workspace.write("probes/notes.txt", "not an image");
  workspace.write("e.yaml", kFacesDataset + "methods: none");
  workspace.run_tool(
      {get_program_path(), "train", "e.yaml", "--out", "m.model", "--false-accepts", "0.1"});
  const auto predict_classes = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {get_program_path(), "predict", "m.model", "probes"});
    return get_column(parse_rows(workspace.run_tool(arguments)), "class");
  };
  CHECK(predict_classes({}) == std::vector<std::string>{"unknown", "3"});
  CHECK(predict_classes({"--no-threshold"})[0] != "unknown");
  CHECK(predict_classes({"--max-distance", "1e6"})[0] != "unknown");
  CHECK_CONTAINS(
      workspace.run_facelab({"train", "e.yaml", "--out", "m.model", "--false-accepts", "0.01"})
          .errors,
      "requires at least 99 enrolled samples; got 30");
}

TEST_CASE("predict --max-distance rejects by distance for any k, and requires distance scores") {
  const Workspace workspace;
  write_images(workspace, {4, 4, 4});
  workspace.write("unenrolled.pgm", encode_pgm(make_patterned_image(12, 10)));
  const auto predict = [&](const std::string& classifier) {
    workspace.write("e.yaml",
                    "datasets: {folder: {path: faces}}\nmethods: none\nclassifiers: " + classifier);
    workspace.run_tool({get_program_path(), "train", "e.yaml", "--out", "m.model"});
    return workspace.run_facelab(
        {"predict", "m.model", "faces/2/1.pgm", "unenrolled.pgm", "--max-distance", "200"});
  };
  CHECK(get_column(parse_rows(predict("{nearest-neighbor: {k: 3}}").output), "class") ==
        std::vector<std::string>{"2", "unknown"});
  for (const char* classifier : {"svm", "qda"})
    CHECK_CONTAINS(predict(classifier).errors, "not distances");
}

}  // namespace
}  // namespace facelab::test
