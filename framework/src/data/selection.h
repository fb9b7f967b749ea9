#pragma once

// Selects samples by their attributes.

#include "common/dataset_metadata.h"
#include "experiment/card.h"

namespace facelab {

/// Applies the rules of `card` (if not null), adds the attribute `index`, and applies the
/// parameters `where`, `class_by` and `classes` of `settings`. Keeps only the selected samples in
/// `collection.samples`, and returns their original indices.
std::vector<Index> select_samples(Collection& collection, const Card* card,
                                  const Settings& settings);

/// Replaces `items` with its elements at `indices`, which must be distinct.
template <class T>
void keep_indices(std::vector<T>& items, const std::vector<Index>& indices) {
  std::vector<T> selected;
  selected.reserve(indices.size());
  for (const Index i : indices) selected.push_back(std::move(items[i]));
  items = std::move(selected);
}

}  // namespace facelab
