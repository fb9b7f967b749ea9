#include "common/store/migration.h"

#include <algorithm>

namespace facelab {

VerificationCounts migrate(BinnedScores scores) {
  VerificationCounts result;
  std::vector<std::pair<float, std::uint32_t>> bins;
  for (std::size_t i = 0; i < scores.impostor.size(); ++i) {
    result.impostor_count +=
        bins.emplace_back(scores.impostor[i], scores.impostor_counts.at(i)).second;
  }
  std::ranges::sort(scores.genuine, std::greater());
  std::ranges::sort(bins, std::greater());
  std::uint32_t accepted_count = 0;
  auto next_bin = bins.begin();
  for (const float threshold : scores.genuine) {
    for (; next_bin != bins.end() && next_bin->first >= threshold; ++next_bin)
      accepted_count += next_bin->second;
    result.false_accepts.push_back(accepted_count);
  }
  return result;
}

void migrate(SavedModel& model) {
  for (const std::uint32_t label : model.train_labels) {
    while (model.classes.size() <= label)
      model.classes.push_back(std::to_string(model.classes.size()));
  }
}

void migrate(Manifest& manifest) {
  if (manifest.format > 2) return;
  // Format 2 has the number of photographs with no face only in the text of a warning.
  constexpr std::string_view kNoFacePrefix = "no face was found in ";
  for (DatasetInfo& dataset : manifest.datasets) {
    for (const std::string& warning : dataset.warnings) {
      if (warning.starts_with(kNoFacePrefix))
        dataset.no_face_count = std::stoul(warning.substr(kNoFacePrefix.size()));
    }
  }
  if (manifest.format > 1) return;
  for (NoiseInfo& noise : manifest.noises) noise.step_levels = {noise.level_name};
  // Format 1 has no groups. A fold contains whole groups, so the first repeat's folds replace them.
  for (SplitSet& split_set : manifest.split_sets) {
    if (split_set.group_by.empty()) continue;
    split_set.groups.resize(manifest.datasets.at(split_set.dataset).labels.size());
    for (const Split& split : split_set.splits) {
      if (split.repeat > 0) break;
      for (const std::uint32_t sample : split.test) split_set.groups.at(sample) = split.fold;
    }
  }
}

}  // namespace facelab
