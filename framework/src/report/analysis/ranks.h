#pragma once

#include "report/analysis/plot.h"
#include "report/analysis/study.h"

namespace facelab {

/// The pipelines' mean ranks by accuracy over the datasets. Only pipelines that have results on
/// every dataset are ranked.
struct Ranking {
  std::string description;  ///< The `condition` column of ranks.csv.
  TestCondition first_condition{};
  bool is_overall = false;  ///< Each dataset counts once, with its mean over the conditions.
  std::size_t dataset_count = 0;
  IndexList pipelines{};
  FriedmanTest test{};
  double critical_difference = NAN;
  Cells cells{};  ///< The cells of the ranked pipelines and datasets.
};

/// Returns a ranking for each protocol and noise and, if there are several, a final overall one.
/// Conditions of one dataset are not independent, so they never count as further datasets. Empty
/// with fewer than two datasets.
std::vector<Ranking> rank_pipelines(const Study& study);

/// Returns a clause such as `Friedman's test finds a difference (p = 0.02)`.
std::string format_friedman_result(const Study& study, const Ranking& ranking);

/// Returns a critical difference diagram (Demšar 2006).
Figure make_ranks_figure(const Study& study, const Ranking& ranking);

}  // namespace facelab
