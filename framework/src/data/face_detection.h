#pragma once

#include "data/geometric_normalizer.h"
#include "experiment/plugin_spec.h"

namespace facelab {

/// The mode of the images that `detector` takes.
ColorMode get_detector_color_mode(const PluginSpec& detector);

/// Returns one column for each face that `detector` finds in `image`: its size, the x and y of its
/// center, and its Landmarks. A face that cannot be aligned is omitted.
arma::mat detect_faces(const PluginSpec& detector, const Image& image);

/// The result of searching images for faces, under a dataset's `multiple_faces` and `no_face`.
struct FaceSearch {
  /// Runs `detector` on every image, caches its results, and adds each image's landmarks to the
  /// attributes of `samples`; they are empty without a face. If `detector` is null, the landmarks
  /// are those of `normalizer`. `read_image(i, mode)` returns the image of `samples[i]`, and is
  /// called from up to `thread_count` threads.
  FaceSearch(const PluginSpec* detector, const GeometricNormalizer& normalizer,
             std::vector<Collection::Sample>& samples,
             const std::function<Image(Index, ColorMode)>& read_image, std::size_t thread_count);

  std::vector<Index> kept_indices;         ///< All samples but those that `no_face: skip` excludes.
  std::vector<std::string> no_face_names;  ///< Whether they are excluded or cropped.
  std::vector<std::string> warnings;       ///< List the images with no face or several.
};

}  // namespace facelab
