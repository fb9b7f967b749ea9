#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "facelab/image.h"

namespace facelab {

/// The result of a reader: sample metadata, and either `image` or `features`. The host filters the
/// samples before it decodes, crops and resizes any image.
struct Collection {
  using Attributes = std::map<std::string, std::string>;

  struct Sample {
    /// Identifies the sample in messages and exports: a file path or a row name.
    std::string name;
    Attributes attributes;  ///< Includes `class`. Every sample has the same keys.
  };

  std::vector<Sample> samples;

  /// For image datasets: returns the image of `samples[index]`. Must be thread-safe.
  std::function<Image(Index index)> image{};
  /// For tabular datasets: feature_count × sample_count.
  arma::mat features{};
  std::vector<std::string> feature_names{};  ///< Empty if the features are unnamed.

  /// Files that were skipped because they are not samples.
  std::vector<std::string> skipped_files{};
  std::vector<std::string> warnings{};
  /// Descriptions of the settings that the reader inferred, such as `classes from 'gnd'`. They are
  /// shown to the user.
  std::vector<std::string> inferred_settings{};
  bool is_synthetic = false;

  /// Optional: replaces `image` where the host needs color. Without it, `image` may return either
  /// mode, and the host converts.
  std::function<Image(Index index)> color_image{};

  /// Sets `image` and `color_image` from one function.
  void set_image_reader(std::function<Image(Index index, ColorMode mode)> read) {
    const auto shared = std::make_shared<const decltype(read)>(std::move(read));
    image = [shared](Index index) { return (*shared)(index, ColorMode::kGray); };
    color_image = [shared](Index index) { return (*shared)(index, ColorMode::kRgb); };
  }
};

}  // namespace facelab
