// Deterministic images and tables, in memory and as files.

#pragma once

#include "data/samples/batch.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {

/// Returns pseudorandom integers from a formula that is easy to reproduce in other libraries.
Image make_patterned_image(Index width = 24, Index height = 20);

/// Returns a 24 × 20 image of three different 8-bit channels.
Image make_color_image();

/// Returns a constant 300 × 400 image.
Image make_gray_image(float level);

/// Returns a smooth, asymmetric 8-bit image, which differs from its rotations and flips.
Image make_smooth_image(Index seed, Index width = 16, Index height = 12);

/// Returns a batch of one sample.
Batch make_batch(const Image& image);

/// Returns `count` 8-bit images: two white, one black, and the others uniformly random.
std::shared_ptr<Samples> make_random_bytes(Index width, Index height, Index count);

/// Returns points `first` to `first + count - 1` of a formula, as 4 × count.
/// Column i is in class i % 3.
arma::mat make_formula_points(Index count, Index first);

/// Returns the first 30 of those points.
TrainingSet make_formula_training_set();

std::string encode_pgm(const Image& image);

/// Returns a .npy file with a 128-byte header. `type` is a dtype such as `<f8`.
std::string encode_npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool is_fortran_order = false);

/// Writes `faces/<class>/<number>.pgm`: a random mean for each class, plus Gaussian noise.
void write_images(const Workspace& workspace, const std::vector<int>& class_sizes, Index width = 12,
                  Index height = 10);

/// Writes the images of the `synthetic` reader with these `parameters` to `faces`.
void write_synthetic_faces(const Workspace& workspace, const std::string& parameters);

/// Writes t.csv from `values` (feature_count × sample_count). Sample i is in class i % class_count.
void write_table(const Workspace& workspace, const arma::mat& values, Index class_count);

}  // namespace facelab::test
