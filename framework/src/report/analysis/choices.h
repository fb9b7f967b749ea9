#pragma once

#include "report/analysis/results.h"

namespace facelab {

/// The values that one parameter took over the splits of a cell.
struct ParameterChoices {
  std::string name;
  bool is_tuned = false;  ///< By cross-validation, not estimated by the method itself.
  /// Each `name=value` with its number of splits, the most frequent first.
  std::vector<std::pair<std::string, std::size_t>> counts{};

  std::string get_most_frequent_value() const;
};

/// Counts each parameter of FitSummary::chosen_settings separately, over the repeats that are ok.
/// Tuned parameters come first.
std::vector<ParameterChoices> count_choices(const PipelineInfo& pipeline,
                                            const std::vector<Repeat>& repeats);

}  // namespace facelab
