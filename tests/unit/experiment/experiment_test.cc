#include "experiment/experiment.h"
#include "data/dataset.h"
#include "data/geometric_normalizer.h"
#include "experiment/protocol/protocol.h"
#include "support/bundled_plugins.h"
#include "support/fuzzing.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Corrupted experiments, cards, splits and eye lists load or raise InputError", "[fuzz]") {
  const Workspace workspace;
  Registry registry;
  const DataDirectory data(workspace.path());
  check_mutations(
      {R"(datasets: [{synthetic: &a {people: 3, where: {shot: [1, 2]}, crop: 4x4+1+1}}, {synthetic: {<<: *a, as: b}}]
protocol: {holdout: {train_per_class: [1, 2], repeats: [3, 4], zip: [repeats, train_per_class]}}
noise: [none, {blur: {sigma: [0, 1], then: [label-flip]}}]
preprocess: [[median, standardize], []]
methods:
  - lda: {tune: {dimensions: [1, all]}, classifier: qda}
report: {figures: [roc]})"},
      [&](const std::string& bytes) {
        workspace.write("e.yaml", bytes);
        const Experiment experiment = read_experiment(workspace.path("e.yaml"), registry, data);
        REQUIRE_FALSE(to_yaml(experiment.resolved_tree).empty());
      });
  check_mutations({"title: t\nsamples: 4\nreader: {gaussian: {per_class: 2}}\nattributes: {a: "
                   "{from: 'x{class}', values: {b: [x1]}}}\none_per: a"},
                  [&](const std::string& bytes) {
                    workspace.write("c.yaml", bytes);
                    const Card card = read_card(workspace.path("c.yaml"));
                    make_card_source(card, registry, "");
                    Collection collection{{{"1", {{"class", "1"}}}, {"2", {{"class", "2"}}}}};
                    select_samples(collection, &card, {});
                  });
  const PluginSpec reader = make_spec(Kind::kReader, "gaussian", "per_class: 2");
  const Dataset dataset = load_dataset({reader, nullptr, reader.settings}, 1e9);
  check_mutations(
      {"repeat,fold,index,role\n1,1,0,train\n1,1,2,train\n1,1,3,test\n2,1,1,train\n2,1,4,test\n"},
      [&](const std::string& bytes) {
        workspace.write("splits.csv", bytes);
        make_from_file_protocol().split(
            {dataset, {}, Settings().with("path", workspace.path("splits.csv")), Random(1)});
      });
  check_mutations({"file,left_x,left_y,right_x,right_y\nd/a.pgm,3,4,12,5\n", "a.pgm;3;4;12,5;5\n"},
                  [&](const std::string& bytes) {
                    workspace.write("eyes.csv", bytes);
                    Image image = make_patterned_image();
                    GeometricNormalizer(
                        Settings().with("align", "8x8").with("eyes", workspace.path("eyes.csv")))
                        .apply(image, {"d/a.pgm", {}});
                  });
}

}  // namespace
}  // namespace facelab::test
