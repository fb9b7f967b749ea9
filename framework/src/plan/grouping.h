#pragma once

// Infers the default of `group_by`. Samples are not independent if they had the same class before
// `class_by`, or have the same value of an identifier such as `patient_id`.

#include "data/dataset.h"

namespace facelab {

class DefaultGrouping {
 public:
  /// Appends warnings to `dataset`, which must outlive this object.
  explicit DefaultGrouping(Dataset& dataset);

  /// Returns the protocol's settings with the default `group_by` inserted, or with `group_by: none`
  /// removed. Throws InputError if the default is ambiguous.
  Settings resolve_settings(const ProtocolSpec& protocol) const;

  /// Records a default `group_by` in the label of `split_set`, or applies it to fixed splits.
  void apply_to_split_set(const ProtocolSpec& protocol, SplitSet& split_set) const;

 private:
  /// If the splits separate the default groups, sets `split_set.group_by` for inner folds and
  /// significance tests. Otherwise adds a warning.
  void apply_to_fixed_splits(SplitSet& split_set) const;
  void add_warning(const std::string& warning) const;

  Dataset& dataset_;
  std::vector<Attribute> candidates_;  ///< Each partitions the samples differently.
};

}  // namespace facelab
