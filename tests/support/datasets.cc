#include "support/datasets.h"

#include "experiment/experiment.h"
#include "support/synthetic_data.h"

namespace facelab::test {

Dataset load_dataset_entry(const Workspace& workspace, const std::string& dataset) {
  static Registry registry;
  workspace.write("load.yaml", "methods: none\ndatasets: [" + dataset + "]");
  return load_dataset(
      read_experiment(workspace.path("load.yaml"), registry, DataDirectory(workspace.path()))
          .sources[0],
      1e9);
}

std::string get_face_name(Index i) {
  return fmt::format("{}/{}", i < 3 ? "Zoë K" : "b", std::array{2, 9, 10}[i % 3]);
}

Key write_two_classes(const Workspace& workspace) {
  for (Index i = 0; i < 6; ++i)
    workspace.write("faces/" + get_face_name(i) + ".pgm", encode_pgm(make_smooth_image(i)));
  return load_dataset_entry(workspace, "folder: {path: faces}").fingerprint;
}

}  // namespace facelab::test
