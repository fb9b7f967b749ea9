#include "data/geometric_normalizer.h"

#include "data/alignment.h"
#include "experiment/language.h"
#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {

bool are_eyes_usable(std::span<const double> eyes, const Image& image, double min_distance) {
  return std::hypot(eyes[2] - eyes[0], eyes[3] - eyes[1]) >= min_distance &&
         std::ranges::min(eyes.first(kEyeCoordinateCount)) >= 0 &&
         std::max(eyes[0], eyes[2]) <= static_cast<double>(image.width()) &&
         std::max(eyes[1], eyes[3]) <= static_cast<double>(image.height());
}

GeometricNormalizer::GeometricNormalizer(const Settings& settings)
    : white_(settings.find(language::kWhite)),
      uses_arcface_(settings.is(language::kTemplate, "arcface")),
      eye_distance_(settings.find(language::kEyeDistance).value_or(0.4)),
      eye_height_(settings.find(language::kEyeHeight).value_or(0.35)),
      crops_without_face_(settings.is(language::kNoFace, "center-crop")),
      multiple_faces_rule_(settings.find(language::kMultipleFaces)),
      landmarks_(uses_arcface_ ? kLandmarkColumns.size() : kEyeCoordinateCount,
                 settings.has(language::kAlign) && !settings.is(language::kEyes, "detect")
                     ? settings.find(language::kEyes)
                     : std::nullopt) {
  if (const auto size = settings.find(language::kAlign)) aligned_size_ = parse_size(*size);
  for (const Parameter& parameter : language::get_alignment_parameters()) {
    if (!aligned_size_ && settings.has(parameter))
      refuse("'{}' applies only with 'align', as in align: 92x112.", parameter.name);
  }
  if (uses_arcface_ &&
      (settings.has(language::kEyeDistance) || settings.has(language::kEyeHeight))) {
    refuse("'eye_distance' and 'eye_height' apply only with 'template: eyes'.");
  }
  if (const auto region = settings.find(language::kCrop)) {
    const std::vector<std::string> parts = split(*region, '+');
    crop_size_ = parse_size(parts[0]);
    if (parts.size() == 3) crop_origin_ = {std::stoul(parts[1]), std::stoul(parts[2])};
  }
  if (const auto size = settings.find(language::kResize)) resized_size_ = parse_size(*size);
}

void GeometricNormalizer::align(Image& image, const Collection::Sample& sample,
                                IndexPair size) const {
  const Landmarks points = landmarks_.get_landmarks(sample);
  if (points.empty()) return crop_center(image, size);
  if (!are_eyes_usable(points, image, 2)) {
    refuse("{}: eyes at ({}, {}) and ({}, {}) are not two pixels of a {}x{} image.", sample.name,
           points[0], points[1], points[2], points[3], image.width(), image.height());
  }
  try {
    uses_arcface_ ? align_to_arcface(image, points, size)
                  : align_by_eyes(image, points, size, eye_distance_, eye_height_);
  } catch (const InputError& error) {
    refuse("{}: {}.", sample.name, error.what());
  }
}

void GeometricNormalizer::crop(Image& image, const std::string& name, IndexPair size) const {
  const auto [width, height] = size;
  const auto [left, top] = crop_origin_.value_or(IndexPair{0, 0});
  if (left + width > image.width() || top + height > image.height()) {
    refuse("{} is {}x{}, so a crop of {}x{}+{}+{} does not fit in it.", name, image.width(),
           image.height(), width, height, left, top);
  }
  const IndexPair origin =
      crop_origin_.value_or(IndexPair{(image.width() - width) / 2, (image.height() - height) / 2});
  image.transform_channels([&](const arma::fmat& pixels) -> arma::fmat {
    return pixels.submat(origin[0], origin[1], arma::size(size[0], size[1]));
  });
}

void GeometricNormalizer::apply(Image& image, const Collection::Sample& sample) const {
  if (white_) {
    constexpr float kMaxOvershoot = 0.1F;  // Resampling can overshoot the range.
    image.white = static_cast<float>(*white_);
    if (image.pixels.min() < -kMaxOvershoot * image.white ||
        image.pixels.max() > (1 + kMaxOvershoot) * image.white) {
      refuse(
          "{} has values from {} to {}, far outside 0 to {}. Correct 'white', or rescale the data.",
          sample.name, image.pixels.min(), image.pixels.max(), *white_);
    }
  }
  if (aligned_size_) align(image, sample, *aligned_size_);
  if (crop_size_) crop(image, sample.name, *crop_size_);
  if (!resized_size_) return;
  image.transform_channels([size = *resized_size_](const arma::fmat& pixels) {
    return resize(pixels, size[0], size[1]);
  });
}

}  // namespace facelab
