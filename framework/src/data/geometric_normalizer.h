#pragma once

#include "data/landmarks.h"
#include "facelab/parameter.h"

namespace facelab {

/// Whether both of `eyes` are inside `image`, and at least `min_distance` pixels apart.
bool are_eyes_usable(std::span<const double> eyes, const Image& image, double min_distance);

/// Applies a dataset's image parameters, in the order `white`, `align`, `crop`, `resize`.
class GeometricNormalizer {
 public:
  explicit GeometricNormalizer(const Settings& settings);

  bool modifies_images() const { return white_ || aligned_size_ || crop_size_ || resized_size_; }

  /// Returns false if the landmarks of `sample` are listed, and all empty.
  bool has_face(const Collection::Sample& sample) const {
    return !aligned_size_ || !landmarks_.get_landmarks(sample).empty();
  }
  bool crops_without_face() const { return crops_without_face_; }
  const std::optional<std::string>& multiple_faces_rule() const { return multiple_faces_rule_; }

  /// Returns the approximate peak memory of decoding and normalization, in bytes per value of the
  /// original image.
  double estimate_bytes_per_pixel() const { return aligned_size_ ? 22 : 14; }

  /// Normalizes `image` in place. Throws InputError, naming `sample`, if the parameters do not fit
  /// the image.
  void apply(Image& image, const Collection::Sample& sample) const;

 private:
  using IndexPair = std::array<Index, 2>;  // (width, height) or (x, y), in pixels.

  void align(Image& image, const Collection::Sample& sample, IndexPair size) const;
  void crop(Image& image, const std::string& name, IndexPair size) const;

  std::optional<double> white_;
  std::optional<IndexPair> aligned_size_;
  bool uses_arcface_;
  double eye_distance_;  // As a fraction of the aligned width.
  double eye_height_;    // From the top, as a fraction of the aligned height.
  bool crops_without_face_;
  std::optional<std::string> multiple_faces_rule_;
  LandmarkSource landmarks_;
  std::optional<IndexPair> crop_size_;
  std::optional<IndexPair> crop_origin_;  // The top left corner. If absent, the crop is centered.
  std::optional<IndexPair> resized_size_;
};

}  // namespace facelab
