// Experiment files, and fragments that several tests combine.

#pragma once

#include "support/testing.h"

namespace facelab::test {

/// The images of write_images() or write_synthetic_faces().
inline const std::string kFacesDataset = "datasets: {folder: {path: faces}}\n";

inline const std::string kFiveMethods = "methods: [eigenfaces, fisherfaces, lda, cva, dcv]\n";

inline const std::string kPipelineGrid = R"(
datasets: {synthetic: {people: 8, images: 8, size: 24x26}}
protocol: {holdout: {train_per_class: 4, repeats: 2}}
)";

/// Returns an experiment with 2 · repeats results for each method and noise level.
std::string make_resume_grid(const std::string& methods = "lda, cva",
                             const std::string& levels = "0, 0.3", int repeats = 4);

/// `name` is relative to the directory `experiments` of the source tree.
std::string read_bundled_experiment(const std::string& name);

}  // namespace facelab::test
