#include "landmarks.h"

#include <facelab/files.h>

namespace dlib_plugins {

std::filesystem::path require_model_file(const char* name) {
  std::filesystem::path file = get_default_data_directory() / name;
  if (!std::filesystem::exists(file))
    decline("{} does not exist. Download it with 'facelab fetch dlib-models'", file.string());
  return file;
}

std::filesystem::path require_landmark_file() { return require_model_file(kLandmarkFile); }

const dlib::shape_predictor& get_landmark_predictor() {
  static const dlib::shape_predictor predictor = [] {
    dlib::shape_predictor loaded;
    try {
      dlib::deserialize(require_landmark_file().string()) >> loaded;
    } catch (const dlib::serialization_error&) {
      fail("{} is corrupted. Restore it with 'facelab fetch dlib-models'",
           require_landmark_file().string());
    }
    return loaded;
  }();
  return predictor;
}

ByteImage convert_to_byte_image(const arma::fmat& pixels, double white) {
  if (white > 255 && pixels.max() < white / 8) white = 0;  // Such as 12-bit data in 16 bits.
  const float black = white > 0 ? 0 : pixels.min();
  const float range = white > 0 ? static_cast<float>(white) : pixels.max() - black;
  const float gain = range > 0 ? 255 / range : 0;
  ByteImage bytes(static_cast<long>(pixels.n_cols), static_cast<long>(pixels.n_rows));
  std::ranges::transform(pixels, bytes.begin(), [&](float value) {
    return static_cast<unsigned char>(std::clamp((value - black) * gain + 0.5F, 0.0F, 255.0F));
  });
  return bytes;
}

}  // namespace dlib_plugins
