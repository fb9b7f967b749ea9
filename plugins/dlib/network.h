#pragma once

// The forward pass of dlib's face recognition network, implemented with BLAS. dlib's own network
// type takes minutes to compile, and is not thread-safe.

#include <facelab/plugin.h>

#include <filesystem>

namespace dlib_plugins {

using namespace facelab;

/// The activations of a batch of square images at one layer. `values` is channel_count ×
/// (image_count · side²), with each image's pixels in row-major order.
struct FeatureMaps {
  arma::fmat values;
  Index side = 0;  ///< The width and height, in pixels.

  Index image_count() const { return values.n_cols / (side * side); }
  Index get_column_index(Index image_index, Index x, Index y) const {
    return (image_index * side + y) * side + x;
  }
};

/// A convolutional layer, with the following affine (batch normalization) layer folded in.
struct Convolution {
  /// filter_count × (kernel_size² · channel_count), with the channel index varying fastest.
  arma::fmat weights;
  arma::fvec biases;
  Index kernel_size = 0;
  Index stride = 1;
  Index padding = 0;

  FeatureMaps operator()(const FeatureMaps& input) const;
};

class Network {
 public:
  static constexpr Index kChipSide = 150;
  static constexpr Index kFeatureCount = 128;

  /// Loads the weights from `path`. Throws dlib::serialization_error if the file is corrupted.
  explicit Network(const std::filesystem::path& path);

  /// Returns the embeddings (kFeatureCount × image_count) of grayscale face `chips` of kChipSide ×
  /// kChipSide pixels, with values in [0, 255].
  arma::fmat operator()(const FeatureMaps& chips) const;

 private:
  std::vector<Convolution> convolutions_;  // The stem, followed by two per residual block.
  arma::fmat output_weights_;
};

}  // namespace dlib_plugins
