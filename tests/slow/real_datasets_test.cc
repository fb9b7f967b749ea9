// Loading of real datasets. Skipped unless FACELAB_DATA is set.

#include "data/dataset.h"
#include "experiment/experiment.h"
#include "support/csv_rows.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

Dataset load_real_dataset(const std::string& dataset) {
  static Registry registry;
  const Workspace workspace;
  workspace.write("e.yaml", "methods: none\ndatasets: [" + dataset + "]");
  return load_dataset(
      read_experiment(workspace.path("e.yaml"), registry, DataDirectory(std::nullopt)).sources[0],
      1e10);
}

TEST_CASE("The datasets load as distributed", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Dataset orl = load_real_dataset("orl");
  std::int64_t sum = 0;
  for (Index i = 0; i < orl.size(); ++i) sum += orl.samples->totals(i).sum;
  CHECK(sum == 464'221'104);
  for (const char* name : {"orl", "yale", "yaleb", "cmu"})
    CHECK(load_real_dataset(name).warnings.empty());
  CHECK(get_single_row(Workspace().run("datasets: yale\nprotocol: leave-one-out\nmethods: none"))
            .at("n_test_copied") == "18");
  CHECK(load_real_dataset(fmt::format("folder: {{path: '{}', pattern: '{{class}}_{{pose}}_*'}}",
                                      get_real_data_path("cmu-ascii")))
            .size() == 16);

  for (const Collection::Sample& sample : load_real_dataset("yaleb").sample_metadata) {
    const double radian = arma::datum::pi / 180;
    const double angle = std::acos(std::cos(get_number(sample.attributes, "azimuth") * radian) *
                                   std::cos(get_number(sample.attributes, "elevation") * radian)) /
                         radian;
    REQUIRE(std::stoul(sample.attributes.at("subset")) ==
            1 + arma::accu(arma::vec{12, 26, 55, 80} < angle));
  }
  CHECK(read_image(get_real_data_path("damaged/yale-gif-named.jpg")).width() == 320);
  CHECK_THROWS_AS(read_image(get_real_data_path("damaged/orl-s1-6-line-ends-converted.pgm")),
                  InputError);
  CHECK_THROWS_AS(read_image(get_real_data_path("damaged/yale-saved-as-text.gif")), InputError);
}

TEST_CASE("The MATLAB files load in the correct orientation, with their classes", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  for (const auto& [file, description] :
       Row{{"ORL_32x32_columns", "400 images of 32x32 in 40 classes"},
           {"ORL_32x32_v73", "400 images of 32x32 in 40 classes"},
           {"Yale_32x32", "165 images of 32x32 in 15 classes"},
           {"YaleB_32x32", "2414 images of 32x32 in 38 classes"},
           {"Yale_100x100_stack", "165 images of 100x100 in 15 classes"}}) {
    INFO(file);
    const Dataset dataset = load_real_dataset(
        fmt::format("mat: {{path: '{}'}}", get_real_data_path("mat/" + file + ".mat")));
    CHECK(dataset.describe() == description);
    // A mean face is much closer to its horizontal flip than to its vertical flip.
    arma::fmat mean = dataset.samples->image(0).pixels;
    for (Index i = 1; i < dataset.size(); ++i) mean += dataset.samples->image(i).pixels;
    CHECK(arma::norm(mean - arma::flipud(mean), "fro") <
          0.7 * arma::norm(mean - arma::fliplr(mean), "fro"));
  }
}

TEST_CASE("ORL gives the same counts in every container format", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  const Dataset orl = load_real_dataset("orl");
  std::string list;
  std::string pixels;
  std::string labels;
  for (Index i = 0; i < orl.size(); ++i) {
    workspace.write("pgm/" + orl.sample_metadata[i].name, encode_pgm(orl.samples->image(i)));
    list += fmt::format("pgm/{};{}\n", orl.sample_metadata[i].name, orl.labels[i]);
    pixels.append(reinterpret_cast<const char*>(orl.samples->bytes(i)), 92UL * 112);
    labels += static_cast<char>(orl.labels[i]);
  }
  workspace.write("list.txt", list);
  workspace.write("x.npy", encode_npy("|u1", "400, 10304", pixels));
  workspace.write("y.npy", encode_npy("|u1", "400,", labels));
  workspace.run_tool({"cmake", "-E", "tar", "cf", "orl.zip", "--format=zip", "pgm"});
  workspace.run_tool(
      {"sh", "-c", "cp -r pgm png && gm mogrify -format png png/*/*.pgm && rm png/*/*.pgm"});
  const Rows rows = workspace.run(R"(
datasets: [orl, {folder: {path: [orl.zip, png]}}, {list: {path: list.txt}}, {npy: {path: x.npy, labels: y.npy}}]
protocol: {first: {train_per_class: 3}}
methods: fisherfaces)");
  CHECK(get_column(rows, "correct") == std::vector<std::string>(5, "236"));
  CHECK_CONTAINS(workspace.run_tool({get_program_path(), "datasets", "orl", "--data-dir", "."}),
                 "(as on the card)");
}

TEST_CASE("Every bundled experiment is valid", "[data]") {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace;
  for (const FileTree tree(FACELAB_SOURCE_DIR "/experiments");
       const std::string& name : tree.names()) {
    if (!name.ends_with("/ar.yaml"))
      workspace.run_tool({get_program_path(), "check", tree.get_full_path(name)});
  }
}

}  // namespace
}  // namespace facelab::test
