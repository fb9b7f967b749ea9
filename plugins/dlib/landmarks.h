#pragma once

// Model files, landmarks and image conversion, shared by both dlib plugins.

#include "without_lapack.h"
// The header above must precede dlib's headers.
#include <dlib/image_processing/shape_predictor.h>
#include <facelab/plugin.h>

namespace dlib_plugins {

using namespace facelab;

using ByteImage = dlib::matrix<unsigned char>;

inline constexpr const char* kLandmarkFile = "models/shape_predictor_5_face_landmarks.dat";

/// Returns the path of `name` in the data directory. Declines, with the command that downloads it,
/// if the file does not exist.
std::filesystem::path require_model_file(const char* name);

/// Returns require_model_file(kLandmarkFile).
std::filesystem::path require_landmark_file();

/// Returns the predictor, which is loaded on first use. Landmarks 0 and 1 are the corners of the
/// eye on the right of the image, 2 and 3 are those of the other eye, and 4 is the base of the
/// nose.
const dlib::shape_predictor& get_landmark_predictor();

/// Scales `pixels` (width × height) from [0, `white`] to [0, 255]. It uses min-max scaling instead
/// if `white` is 0, or if a 16-bit image uses less than 1/8 of its range.
ByteImage convert_to_byte_image(const arma::fmat& pixels, double white);

}  // namespace dlib_plugins
