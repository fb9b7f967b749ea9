#pragma once

#include "report/analysis/ranks.h"

namespace facelab {

/// Returns at most five sentences that summarize the whole experiment.
std::vector<std::string> summarize_findings(const Study& study,
                                            const std::vector<Ranking>& rankings);

struct Finding {
  std::string subject;
  std::string text;
};

/// Names the most accurate pipeline, and those that do not differ significantly from it, for the
/// first and last condition of each ConditionSweep.
std::vector<Finding> list_condition_findings(const Study& study);

}  // namespace facelab
