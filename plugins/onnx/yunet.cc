// YuNet (Wu, Peng and Yu 2023) is anchor-free. At each of three strides s, the cell in column c and
// row r predicts a class score, an objectness score, a box and five points. The face's score is the
// geometric mean of the two scores, each point is s (c + dx, r + dy), the box's center is decoded
// as a point is, and its sides are s exp(w) and s exp(h).

#include "networks/session.h"

using namespace facelab;
using Face = EyeDetector::Face;

namespace {

constexpr const char* kModelFile = "models/face_detection_yunet_2026may.onnx";
constexpr std::array<Index, 3> kStrides = {8, 16, 32};
constexpr double kMinScore = 0.6;
constexpr double kMaxOverlap = 0.3;  // The intersection over union of two distinct faces.

/// The network was trained on faces of about 10 to 300 pixels, so a larger image is reduced to this
/// longer side first.
constexpr double kInitialSide = 640;

/// Returns BGR planes from 0 to 255, of `width` × `height` pixels and then padded with black to
/// multiples of the largest stride.
Image make_input(const Image& image, Index width, Index height) {
  const auto round_up = [](Index length) {
    return (length + kStrides.back() - 1) / kStrides.back() * kStrides.back();
  };
  Image input{.pixels = arma::fmat(round_up(width), 3 * round_up(height)), .channels = 3};
  const float gain = 255 / (image.white > 0 ? image.white : std::max(image.pixels.max(), 1e-30F));
  for (Index k = 0; k < input.channels; ++k) {
    const arma::fmat pixels = image.get_channel(input.channels - 1 - k).pixels;
    input.pixels.submat(0, k * input.height(), arma::size(width, height)) =
        gain *
        (arma::size(pixels) == arma::size(width, height) ? pixels : resize(pixels, width, height));
  }
  return input;
}

using Candidates = std::multimap<double, Face, std::greater<>>;  // By score.

Candidates find_candidates(Image input) {
  std::vector<std::string> names;
  for (const Index stride : kStrides) {
    for (const char* head : {"cls", "obj", "bbox", "kps"})
      names.push_back(fmt::format("{}_{}", head, stride));
  }
  const std::vector<arma::fvec> outputs =
      networks::Session::load(networks::require_fetched_model(kModelFile, "yunet"))
          ->run(input.pixels, {1, input.channels, input.height(), input.width()}, names);
  Candidates candidates;
  for (std::size_t level = 0; level < kStrides.size(); ++level) {
    const auto heads = std::span(outputs).subspan(4 * level, 4);
    const auto stride = static_cast<double>(kStrides.at(level));
    const Index column_count = input.width() / kStrides.at(level);
    const arma::fvec scores = arma::sqrt(arma::clamp(heads[0], 0, 1) % arma::clamp(heads[1], 0, 1));
    for (const Index cell : arma::uvec(arma::find(scores >= kMinScore))) {
      const std::array<Index, 2> position = {cell % column_count, cell / column_count};
      Face face{};
      for (Index i = 0; i < face.landmarks.size(); ++i)
        face.landmarks.at(i) =
            stride * (static_cast<double>(position.at(i % 2)) + heads[3](10 * cell + i));
      for (const Index axis : {0, 1}) {
        const double side = face.box.at(2 + axis) =
            stride * std::exp(heads[2](4 * cell + 2 + axis));
        face.box.at(axis) =
            stride * (static_cast<double>(position.at(axis)) + heads[2](4 * cell + axis)) -
            side / 2;
      }
      candidates.emplace(scores[cell], face);
    }
  }
  return candidates;
}

double compute_overlap(const Face& a, const Face& b) {
  double intersection = 1;
  for (const Index axis : {0, 1}) {
    const double end =
        std::min(a.box.at(axis) + a.box.at(2 + axis), b.box.at(axis) + b.box.at(2 + axis));
    intersection *= std::max(0.0, end - std::max(a.box.at(axis), b.box.at(axis)));
  }
  return intersection / (a.box[2] * a.box[3] + b.box[2] * b.box[3] - intersection);
}

/// Greedy non-maximum suppression.
std::vector<Face> suppress_overlaps(const Candidates& candidates) {
  std::vector<Face> faces;
  for (const auto& [score, candidate] : candidates) {
    const auto overlaps = [&](const Face& face) {
      return compute_overlap(face, candidate) > kMaxOverlap;
    };
    if (std::ranges::none_of(faces, overlaps)) faces.push_back(candidate);
  }
  return faces;
}

std::vector<Face> find_faces_at_scale(const Image& image, double scale) {
  const std::array sides = {static_cast<double>(image.width()),
                            static_cast<double>(image.height())};
  const std::array scaled = {std::max(1.0, std::round(scale * sides[0])),
                             std::max(1.0, std::round(scale * sides[1]))};
  std::vector<Face> faces = suppress_overlaps(find_candidates(
      make_input(image, static_cast<Index>(scaled[0]), static_cast<Index>(scaled[1]))));
  const auto get_step = [&](std::size_t i) { return sides.at(i % 2) / scaled.at(i % 2); };
  for (auto& [box, landmarks] : faces) {
    for (std::size_t i = 0; i < box.size(); ++i) box.at(i) *= get_step(i);
    for (std::size_t i = 0; i < landmarks.size(); ++i)
      landmarks.at(i) = (landmarks.at(i) + 0.5) * get_step(i) - 0.5;
  }
  return faces;
}

std::vector<Face> find_faces(const Image& image, const Settings& /*settings*/) {
  const double scale =
      std::min(1.0, kInitialSide / static_cast<double>(std::max(image.width(), image.height())));
  std::vector<Face> faces = find_faces_at_scale(image, scale);
  if (faces.empty()) faces = find_faces_at_scale(image, scale / 2);
  if (faces.empty() && scale < 1) faces = find_faces_at_scale(image, std::min(1.0, 2 * scale));
  return faces;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "yunet",
          .summary = "OpenCV's YuNet face detector, with five landmarks",
          .manual =
              "It keeps faces with a score of at least 0.6 (Wu, Peng and Yu 2023). An image is "
              "searched with its longer side reduced to at most 640 pixels and then, until a face "
              "is found, at half and at twice that scale. It requires `scripts/add-onnx`.",
          .role = EyeDetector{.find_faces = find_faces},
          .data_files = {kModelFile}};
}
