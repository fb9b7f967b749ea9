// The report's files for the protocol `pairs`. None is written if the run has no pairs.

#pragma once

#include "report/analysis/results.h"
#include "report/report_directory.h"

namespace facelab {

/// folds.csv: each tested fold's thresholds and rates.
void write_fold_results(const Results& results, ReportDirectory& directory);

/// pair_scores.csv: each tested pair's score and decision.
void write_pair_scores(const Results& results, ReportDirectory& directory);

/// Under pairs/, the pairs of each dataset, protocol and repeat, as the protocol's `path` reads
/// them.
void write_pair_lists(const Manifest& manifest, ReportDirectory& directory);

}  // namespace facelab
