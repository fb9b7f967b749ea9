#pragma once

#include "report/analysis/tables.h"

namespace facelab {

/// How often a cell's pipeline selected each feature of a tabular dataset.
struct SelectionCounts {
  std::size_t split_count = 0;
  std::vector<std::pair<std::string, std::size_t>> counts;  ///< By descending count.
};

/// Features without names, such as pixels, are identified by their 1-based indices.
SelectionCounts count_selections(const DatasetInfo& dataset, const std::vector<Repeat>& repeats);

/// Returns tables of the most frequently selected features of each tabular dataset.
std::vector<Table> make_selection_tables(const Study& study);

}  // namespace facelab
