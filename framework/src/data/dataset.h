#pragma once

#include "common/domain/feature_names.h"
#include "data/samples/samples.h"
#include "data/selection.h"
#include "experiment/experiment.h"

namespace facelab {

/// A dataset in memory, after selection and geometric normalization.
struct Dataset : DatasetMetadata {
  std::shared_ptr<const Samples> samples;
  std::vector<Key> sample_keys;  ///< The hash of each sample's values.
  /// The hash of the values and the labels, independent of the files that they came from.
  Key fingerprint;
  FeatureNames features;
  std::vector<std::string> inferred_settings;  ///< See Collection::inferred_settings.
  std::vector<std::string> skipped_files;
  std::vector<std::string> warnings;
  bool is_synthetic = false;
  bool is_aligned = false;
  Index positive_class = 0;       ///< With two classes, the index of the positive class.
  bool has_center_crops = false;  ///< Whether `no_face_names` are kept, by `no_face: center-crop`.
  bool has_discarded_color = false;  ///< Whether any image was converted from color to gray.

  /// Returns the number of samples in each class.
  arma::uvec compute_class_sizes() const;
  /// Returns the memory that the sample values occupy.
  double compute_byte_count() const {
    return static_cast<double>(size()) * Samples::bytes_per_sample(samples->format());
  }
  /// Returns a summary such as `400 images of 92x112 in 40 classes`.
  std::string describe() const;
};

/// The labels and duplicates of all samples that a split set indexes: those of `dataset`, followed
/// by those of `training_dataset`, if it is not null. The two datasets have no class in common,
/// even if class names coincide.
struct CombinedLabels {
  CombinedLabels(const Dataset& dataset, const Dataset* training_dataset);

  arma::uvec labels;
  arma::uvec first_occurrences;  ///< For each sample, the index of the first with identical values.
  std::vector<std::string> class_names;  ///< Indexed by the values of `labels`.
};

/// Reads the dataset of `source`, selects its samples and normalizes their geometry. Throws
/// InputError if the input is invalid or its images would need more than `max_bytes` of memory.
Dataset load_dataset(const DatasetSource& source, double max_bytes);

}  // namespace facelab
