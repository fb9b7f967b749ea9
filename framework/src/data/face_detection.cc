#include "data/face_detection.h"

#include "common/support/tolerance.h"
#include "data/call_plugin.h"
#include "data/feature_cache.h"
#include "facelab/parallel.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// The rows of detect_faces().
enum FaceRow : Index { kSizeRow, kCenterXRow, kCenterYRow, kFirstLandmarkRow };

Index count_detected_coordinates(const PluginSpec& detector) {
  return detector.role<EyeDetector>().find_faces ? kLandmarkColumns.size() : kEyeCoordinateCount;
}

/// Without a box, a face is measured by its eyes.
std::vector<arma::vec> call_detector(const PluginSpec& detector, const Image& image) {
  const auto& role = detector.role<EyeDetector>();
  std::vector<arma::vec> faces;
  if (role.find) {
    for (const auto& [x0, y0, x1, y1] : role.find(image, detector.settings))
      faces.emplace_back(
          std::vector{std::hypot(x1 - x0, y1 - y0), (x0 + x1) / 2, (y0 + y1) / 2, x0, y0, x1, y1});
    return faces;
  }
  for (const auto& [box, landmarks] : role.find_faces(image, detector.settings)) {
    const auto [left, top, width, height] = box;
    faces.emplace_back(
        arma::join_cols(arma::vec{width * height, left + width / 2, top + height / 2},
                        arma::vec(landmarks.data(), landmarks.size())));
  }
  return faces;
}

/// The cache of a detector that is not bundled is used only if its first hit is reproduced, since
/// its key may not cover all that it reads.
class CachedDetector {
 public:
  explicit CachedDetector(const PluginSpec& detector) : detector_(detector) {
    if (is_bundled(*detector.plugin)) is_cache_valid_ = true;
  }

  arma::mat detect(const Image& image) {
    const Key key =
        detector_key_.with(image.width(), image.white)
            .with_bytes(std::as_bytes(std::span(image.pixels.memptr(), image.pixels.n_elem)));
    if (const auto cached = find_cached_features(key)) {
      const Index row_count = kFirstLandmarkRow + count_detected_coordinates(detector_);
      arma::mat faces = arma::reshape(cached->values, row_count, cached->values.n_elem / row_count);
      const std::lock_guard lock(mutex_);
      if (!is_cache_valid_)
        is_cache_valid_ = are_close(detect_faces(detector_, image), faces, kRecomputeTolerance);
      if (*is_cache_valid_) return faces;
    }
    arma::mat faces = detect_faces(detector_, image);
    add_to_cache(key, {faces.as_col()});
    return faces;
  }

 private:
  const PluginSpec& detector_;
  Key detector_key_ = detector_.compute_key().with("faces");
  std::mutex mutex_;
  std::optional<bool> is_cache_valid_;
};

/// Returns the column of `faces` that the rule `multiple_faces` selects.
Index select_face(const arma::mat& faces, const Image& image, bool prefers_central) {
  if (!prefers_central) return faces.row(kSizeRow).index_max();
  return arma::index_min(
      arma::square(faces.row(kCenterXRow) - static_cast<double>(image.width()) / 2) +
      arma::square(faces.row(kCenterYRow) - static_cast<double>(image.height()) / 2));
}

}  // namespace

ColorMode get_detector_color_mode(const PluginSpec& detector) {
  return detector.role<EyeDetector>().find_faces ? ColorMode::kRgb : ColorMode::kGray;
}

arma::mat detect_faces(const PluginSpec& detector, const Image& image) {
  constexpr double kMinEyeDistance = 2.2;
  arma::mat faces(kFirstLandmarkRow + count_detected_coordinates(detector), 0);
  for (const arma::vec& face :
       call_plugin(detector, [&] { return call_detector(detector, image); })) {
    if (face.is_finite() &&
        are_eyes_usable({&face[kFirstLandmarkRow], kEyeCoordinateCount}, image, kMinEyeDistance))
      faces.insert_cols(faces.n_cols, face);
  }
  return faces;
}

FaceSearch::FaceSearch(const PluginSpec* detector, const GeometricNormalizer& normalizer,
                       std::vector<Collection::Sample>& samples,
                       const std::function<Image(Index, ColorMode)>& read_image,
                       std::size_t thread_count) {
  const std::optional<std::string>& rule = normalizer.multiple_faces_rule();
  std::vector<Index> face_counts(samples.size());
  if (detector != nullptr) {
    CachedDetector cached_detector(*detector);
    const auto annotate_sample = [&](Index i) {
      const Image image = read_image(i, get_detector_color_mode(*detector));
      const arma::mat faces = cached_detector.detect(image);
      face_counts[i] = faces.n_cols;
      const Index face = faces.empty() ? 0 : select_face(faces, image, rule == "central");
      // Rounded through text, so that an exported `eyes` file reproduces the aligned images
      // exactly.
      for (Index row = kFirstLandmarkRow; row < faces.n_rows; ++row) {
        samples[i].attributes[kLandmarkColumns.at(row - kFirstLandmarkRow)] =
            faces.empty() ? "" : fmt::format("{:.1f}", faces(row, face));
      }
    };
    parallel_for(samples.size(), annotate_sample, thread_count);
  }
  std::vector<std::string> multi_face_names;
  for (Index i = 0; i < samples.size(); ++i) {
    const bool has_face = normalizer.has_face(samples[i]);
    if (!has_face) no_face_names.push_back(samples[i].name);
    if (has_face || normalizer.crops_without_face()) kept_indices.push_back(i);
    if (face_counts[i] > 1) multi_face_names.push_back(samples[i].name);
  }
  if (!no_face_names.empty()) {
    warnings.push_back(fmt::format(
        "no face was found in {}{}: {}", pluralize(no_face_names.size(), "photograph"),
        normalizer.crops_without_face() ? ", whose center is used" : "", join(no_face_names)));
  }
  // A rule that the dataset sets is a decision already made, so the list is then only a sample.
  if (!multi_face_names.empty()) {
    warnings.push_back(fmt::format(
        "the {} of several faces is used in: {}", rule == "central" ? "most central" : "largest",
        rule ? join_truncated(multi_face_names, 3) : join(multi_face_names)));
  }
}

}  // namespace facelab
