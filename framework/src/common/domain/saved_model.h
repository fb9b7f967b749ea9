#pragma once

#include <map>

#include "common/domain/feature_names.h"
#include "common/domain/fusion.h"
#include "common/domain/record.h"

namespace facelab {

struct SavedStep {
  std::string plugin;  ///< Empty for the classifier of a method that takes none.
  std::map<std::string, std::string, std::less<>> settings;
  std::map<std::string, Fields, std::less<>> maps{};
  std::string base_directory{};  ///< The base of relative paths in `settings`.
  Key files_key{};               ///< The hash of the files that those paths named.
  bool is_method = false;
  Dependencies dependencies{};  ///< Empty in formats 1 and 2.
};

/// One fitted pipeline. A linear one stores its basis and the gallery's features; any other stores
/// its samples, and is refitted when it is loaded.
struct SavedModel {
  std::uint64_t seed = 0;
  Format format;
  FeatureNames feature_names;
  std::map<std::string, std::string, std::less<>>
      geometry_settings;             ///< Alignment, crop and resize.
  std::vector<std::string> classes;  ///< Followed by those of the `learn_on` dataset, if any.
  std::vector<SavedStep> preprocess;
  SavedStep method;
  SavedStep classifier;
  Dependencies detector;

  /// A few raw samples and their scores, which loading must reproduce. Empty in formats 1 and 2,
  /// and if all plugins are bundled.
  std::vector<std::uint8_t> check_samples;
  Array check_scores;
  std::string check_blas;  ///< The BLAS library and kernel that computed them.

  Array basis;
  Array origin;
  Array features;

  std::vector<std::uint8_t> train;  ///< Raw samples, before preprocessing.
  std::vector<std::uint8_t> gallery;
  IndexList train_labels;
  IndexList gallery_labels;
  /// A probe whose best score is lower is rejected as unenrolled.
  double threshold = -std::numeric_limits<double>::infinity();
  double false_accept_rate = 0;  ///< The target of `threshold`. Formats 1 and 2 have none.

  /// A fusion has a complete model for each member, and no steps or samples of its own.
  std::vector<SavedModel> members;
  std::vector<MemberCalibration> calibrations;
  FusionRule fusion_rule = FusionRule::kSum;
};

}  // namespace facelab
