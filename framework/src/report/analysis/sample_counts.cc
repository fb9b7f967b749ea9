#include "report/analysis/sample_counts.h"

#include <set>

namespace facelab {

SampleCounts count_samples(const Manifest& manifest, std::span<const Cell> cells) {
  SampleCounts counts;
  std::set<std::uint32_t> split_sets;
  std::set<std::uint32_t> datasets;
  for (const Cell cell : cells) {
    if (!split_sets.insert(cell.split_set).second) continue;
    const SplitSet& split_set = manifest.split_sets[cell.split_set];
    if (datasets.insert(split_set.dataset).second)
      counts.no_face += manifest.datasets[split_set.dataset].no_face_count;
    for (const auto* splits : {&split_set.splits, &split_set.unscored_splits}) {
      for (const Split& split : *splits) {
        counts.test +=
            split.test.size() + split.unenrolled.size() + split.unscored_duplicates.size();
        counts.unscored_duplicates += split.unscored_duplicates.size();
        counts.unenrolled += split.unenrolled.size();
        if (!split_set.excludes_duplicates && split.train != split.test)
          counts.scored_duplicates += split.duplicate_count;
      }
    }
  }
  return counts;
}

}  // namespace facelab
