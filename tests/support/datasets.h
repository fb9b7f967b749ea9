// Loading of datasets, and the reference dataset for reader tests.

#pragma once

#include "data/dataset.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {

/// Loads `dataset`, the YAML of one item of `datasets`, with `workspace` as the data directory.
Dataset load_dataset_entry(const Workspace& workspace, const std::string& dataset);

/// Returns `<class>/<shot>` for sample `i` of write_two_classes().
std::string get_face_name(Index i);

/// Writes two classes of three images to `faces`, and returns the fingerprint of that dataset.
Key write_two_classes(const Workspace& workspace);

}  // namespace facelab::test
