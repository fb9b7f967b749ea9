#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace facelab {

/// The features of a table that are in use. Empty for images.
struct FeatureNames {
  std::vector<std::string> names;           ///< 1-based column numbers, if the file has no header.
  std::uint64_t unnamed_feature_count = 0;  ///< The file's feature count, if it has no header.
};

}  // namespace facelab
