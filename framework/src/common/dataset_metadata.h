#pragma once

#include "common/domain/attribute.h"
#include "facelab/collection.h"
#include "facelab/parameter.h"

namespace facelab {

using SampleList = std::vector<Collection::Sample>;

/// Returns the values of the attribute `name`, which is matched case-insensitively. Throws
/// InputError, listing the available attributes, if there is no such attribute.
Attribute extract_attribute(const SampleList& samples, const std::string& name);

/// Returns the ascending indices of the samples that have one of the listed values for every
/// attribute in `filter`. Throws InputError if a value, or the whole filter, matches no sample.
std::vector<Index> find_matching_samples(const SampleList& samples, const Fields& filter);

/// The names, attributes and class labels of a dataset's samples, without their feature values.
struct DatasetMetadata {
  SampleList sample_metadata;        ///< The name and attributes of each sample.
  std::vector<std::string> classes;  ///< The class names, in natural sort order.
  arma::uvec labels;                 ///< The index into `classes` of each sample.
  /// For each sample, the index of the first sample with identical values.
  arma::uvec first_occurrences;
  /// The images in which no face was found. Unless they are cropped, they are not among the
  /// samples.
  std::vector<std::string> no_face_names;

  Index size() const { return labels.n_elem; }
  /// Returns the group index of each sample, with one group for each value of `attribute`. Returns
  /// an empty vector if `attribute` is empty.
  arma::uvec compute_group_indices(const std::string& attribute) const;
};

}  // namespace facelab
