// Facial landmarks, in an `eyes` file or in the attributes of samples.

#pragma once

#include <filesystem>
#include <optional>

#include "common/path_index.h"
#include "facelab/collection.h"

namespace facelab {

/// The x and y of each point, in the order of kLandmarkColumns: none for an image without a face,
/// the two eyes, or all five points.
using Landmarks = std::vector<double>;

inline constexpr std::array<const char*, 10> kLandmarkColumns = {
    "left_x", "left_y",       "right_x",      "right_y",       "nose_x",
    "nose_y", "mouth_left_x", "mouth_left_y", "mouth_right_x", "mouth_right_y"};
inline constexpr std::size_t kEyeCoordinateCount = 4;

/// Looks up the landmarks of samples.
class LandmarkSource {
 public:
  /// Provides the first `coordinate_count` of kLandmarkColumns, from `file` or, without one, from
  /// each sample's attributes. Throws InputError if the file is invalid.
  LandmarkSource(std::size_t coordinate_count, const std::optional<std::filesystem::path>& file);

  /// Throws InputError if `sample` is not listed, or has a coordinate that is not a number.
  Landmarks get_landmarks(const Collection::Sample& sample) const;

 private:
  void read_rows(const std::filesystem::path& file);
  Landmarks parse_attributes(const Collection::Sample& sample) const;

  std::size_t coordinate_count_;
  std::string file_name_;
  PathIndex row_indices_;
  std::vector<Landmarks> rows_;
};

}  // namespace facelab
