// The runs of one store, for `facelab report --list`.
#pragma once

#include "common/store/store.h"

namespace facelab {

struct RunDescription {
  std::string id;
  std::string date;     ///< When it was last run, in UTC. Empty in formats 1 and 2.
  std::string summary;  ///< Its title, its size and its methods.
  /// How its run.yaml differs from that of the run before it, one line for each setting.
  std::vector<std::string> changes{};
};

/// Stores the present time as the date of the run of `manifest`.
void record_run_date(Store& store, const Manifest& manifest);

/// Returns each run in `store`, latest first.
std::vector<RunDescription> describe_runs(const Store& store);

}  // namespace facelab
