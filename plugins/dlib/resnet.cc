#include "without_lapack.h"
// The header above must precede dlib's headers.
#include <dlib/image_transforms/interpolation.h>

#include "landmarks.h"
#include "network.h"

using namespace dlib_plugins;

namespace {

constexpr const char* kNetworkFile = "models/dlib_face_recognition_resnet_model_v1.dat";

constexpr auto kChip = Choice("chip",
                              "How the network's 150x150 input is obtained: by alignment to five "
                              "landmarks, or by resizing the whole image.")
                           .among("landmarks whole")
                           .by_default("landmarks");

std::filesystem::path require_network_file() { return require_model_file(kNetworkFile); }

const Network& get_network() {
  static const Network loaded = [] {
    try {
      return Network(require_network_file());
    } catch (const dlib::serialization_error&) {
      fail("{} is corrupted. Restore it with 'facelab fetch dlib-models'",
           require_network_file().string());
    }
  }();
  return loaded;
}

/// Returns the bounding box that a detector would typically give for a cropped face: a square
/// nearly as wide as the image, near its bottom. A real detector could miss a corrupted face.
dlib::rectangle get_default_face_box(const ByteImage& image) {
  const auto width = static_cast<double>(image.nc());
  const auto height = static_cast<double>(image.nr());
  const double side = std::min(width, height) * 22 / 23;
  const long left = std::lround((width - side) / 2);
  const long top = std::lround((height - side) * 11 / 12);
  return {left, top, left + std::lround(side), top + std::lround(side)};
}

ByteImage extract_face_chip(const arma::fmat& pixels, double white, bool uses_whole_image) {
  constexpr double kPadding = 0.25;
  if (uses_whole_image)
    return convert_to_byte_image(resize(pixels, Network::kChipSide, Network::kChipSide), white);
  const ByteImage image = convert_to_byte_image(pixels, white);
  ByteImage chip;
  dlib::extract_image_chip(
      image,
      dlib::get_face_chip_details(get_landmark_predictor()(image, get_default_face_box(image)),
                                  Network::kChipSide, kPadding),
      chip);
  return chip;
}

Mapping extract(const Format& format, const Settings& settings) {
  constexpr Index kMinSide = 16;
  constexpr Index kMinPhotographHeight = 300;
  if (std::min(format.width, format.height) < kMinSide)
    decline("images of {}x{} are too small to find a face's landmarks", format.width,
            format.height);
  if (format.width > format.height && format.height >= kMinPhotographHeight &&
      !settings.is(kChip, "whole")) {
    decline(
        "images of {}x{} look like whole photographs, not cropped faces; set 'align: 92x112' and "
        "'eyes: detect' for the dataset",
        format.width, format.height);
  }
  return [format, uses_whole_image = settings.is(kChip, "whole")](const arma::mat& samples) {
    FeatureMaps chips{arma::fmat(1, samples.n_cols * Network::kChipSide * Network::kChipSide),
                      Network::kChipSide};
    float* output = chips.values.memptr();
    for (Index i = 0; i < samples.n_cols; ++i) {
      const ByteImage chip =
          extract_face_chip(arma::reshape(arma::conv_to<arma::fmat>::from(samples.col(i)),
                                          format.width, format.height),
                            format.white, uses_whole_image);
      output = std::copy(chip.begin(), chip.end(), output);
    }
    return arma::conv_to<arma::mat>::from(get_network()(chips));
  };
}

MemoryNeeds estimate_memory(const JobSize& size, const Settings& /*settings*/) {
  constexpr double kBytesPerChip = 1e6;  // The peak, in the first layers.
  const auto model_bytes = static_cast<double>(std::filesystem::file_size(require_network_file()) +
                                               std::filesystem::file_size(require_landmark_file()));
  return {.asks = MemoryNeeds::Asks::kMeans,
          .kept = 1.2 * model_bytes,
          .working = kBytesPerChip * std::min(size.probes, 16.0),
          .features = Network::kFeatureCount};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "dlib-resnet",
          .summary = "The 128-dimensional embedding of dlib's face recognition network",
          .manual =
              "A 29-layer ResNet, trained on about three million faces (King 2017). It expects "
              "cropped faces, so set `align` and `eyes: detect` for uncropped photographs. The "
              "landmarks are predicted in a fixed bounding box, so no image fails detection. It "
              "requires `facelab fetch dlib-models`.",
          .parameters = {kChip},
          .role = Preprocessor{.extract = extract,
                               .needs_images = true,
                               .has_one_scale = true,
                               .is_costly = true,
                               .needs = estimate_memory},
          .title = "dlib ResNet",
          .data_files = {kLandmarkFile, kNetworkFile}};
}
