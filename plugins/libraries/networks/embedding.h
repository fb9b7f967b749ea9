// A network as a preprocessing step: from an image to one vector of features.

#pragma once

#include <facelab/plugin.h>

namespace networks {

inline constexpr auto kFlip =
    facelab::Flag("flip", "Adds the features of the mirror image to those of the image.")
        .by_default(false);
inline constexpr auto kNormalize =
    facelab::Flag("normalize", "Scales each feature vector to unit norm.").by_default(true);

/// A model, and the convention that its input follows.
struct EmbeddingOptions {
  std::filesystem::path model;
  std::string output{};  ///< Empty for the graph's first output.
  /// Channel k of the input is (pixel − means[k]) / deviations[k], for pixels from 0 to 255. One
  /// element serves all channels.
  std::vector<float> means = {0};
  std::vector<float> deviations = {1};
  bool is_bgr = false;
};

/// Returns the role of a step whose settings include kFlip and kNormalize.
facelab::Preprocessor make_embedding_step(
    EmbeddingOptions (*get_options)(const facelab::Settings&));

}  // namespace networks
