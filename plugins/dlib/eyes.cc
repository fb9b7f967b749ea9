#include "without_lapack.h"
// The header above must precede dlib's headers.
#include <dlib/image_processing/frontal_face_detector.h>

#include "landmarks.h"

using namespace dlib_plugins;

namespace {

/// The detection window is 80 pixels wide. An image is first searched with its longer side reduced
/// to at most kInitialSide pixels, and then at twice and four times that scale, up to kMaxSide,
/// until a face is found.
constexpr double kInitialSide = 800;
constexpr double kMaxSide = 2000;

std::vector<EyeDetector::Eyes> find_eyes_at_scale(const Image& image, double scale) {
  static const dlib::frontal_face_detector prototype = dlib::get_frontal_face_detector();
  dlib::frontal_face_detector detector = prototype;  // Detection mutates the detector.
  const auto scale_length = [&](Index length) {
    return std::max<Index>(1, std::lround(static_cast<double>(length) * scale));
  };
  const Index width = scale_length(image.width());
  const Index height = scale_length(image.height());
  const double step_x = static_cast<double>(image.width()) / static_cast<double>(width);
  const double step_y = static_cast<double>(image.height()) / static_cast<double>(height);
  const ByteImage bytes = convert_to_byte_image(
      scale <= 1 ? resize(image.pixels, width, height)
                 : warp(image.pixels, {step_x, 0, (step_x - 1) / 2, 0, step_y, (step_y - 1) / 2},
                        width, height),
      image.white);

  std::vector<EyeDetector::Eyes> faces;
  for (const dlib::rectangle& box : detector(bytes)) {
    const dlib::full_object_detection points = get_landmark_predictor()(bytes, box);
    const dlib::dpoint left = dlib::dpoint(points.part(2) + points.part(3)) / 2;
    const dlib::dpoint right = dlib::dpoint(points.part(0) + points.part(1)) / 2;
    faces.push_back({(left.x() + 0.5) * step_x - 0.5, (left.y() + 0.5) * step_y - 0.5,
                     (right.x() + 0.5) * step_x - 0.5, (right.y() + 0.5) * step_y - 0.5});
  }
  return faces;
}

std::vector<EyeDetector::Eyes> find_eyes(const Image& image, const Settings& /*settings*/) {
  require_landmark_file();
  const auto longer_side = static_cast<double>(std::max(image.width(), image.height()));
  const double initial_scale = std::min(1.0, kInitialSide / longer_side);
  for (const double scale : {initial_scale, 2 * initial_scale, 4 * initial_scale}) {
    if (scale * longer_side > kMaxSide) break;
    if (auto faces = find_eyes_at_scale(image, scale); !faces.empty()) return faces;
  }
  return {};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "dlib-eyes",
          .summary = "dlib's frontal face detector and five-point landmark predictor",
          .manual =
              "Each eye center is the midpoint of its two corner landmarks (King 2009). Faces "
              "should be upright, and span at least 1/20 of the image's longer side. It requires "
              "`facelab fetch dlib-models`.",
          .role = EyeDetector{find_eyes},
          .data_files = {kLandmarkFile}};
}
