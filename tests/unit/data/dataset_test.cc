#include "data/dataset.h"
#include "support/datasets.h"
#include "support/matrix_comparison.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Dataset parts, filters, crops and bit depths are applied as documented") {
  const Workspace workspace;
  write_two_classes(workspace);
  workspace.write("more/b/1.pgm",
                  "P2 16 12 65535 " + join(std::vector<std::string>(192, "514"), " "));
  const Dataset joined =
      load_dataset_entry(workspace, "folder: {path: {old: faces, new: more}, crop: 4x3+2+1}");
  CHECK(joined.sample_metadata.back().attributes.at("part") == "new");
  CHECK(joined.labels.back() == 1);
  CHECK(has_pixels(joined.samples->image(0), 257 * make_smooth_image(0).pixels.submat(2, 1, 5, 3)));
  const Dataset shots = load_dataset_entry(
      workspace,
      "folder: {path: faces, pattern: '{class}/{shot}', where: {shot: [9, 10]}, class_by: shot}");
  CHECK(shots.classes == std::vector<std::string>{"9", "10"});
  CHECK(shots.size() == 4);
}

}  // namespace
}  // namespace facelab::test
