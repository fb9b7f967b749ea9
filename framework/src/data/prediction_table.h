#pragma once

#include <filesystem>

#include "common/domain/feature_names.h"
#include "facelab/matrix.h"

namespace facelab {

/// Samples for a saved model to classify.
struct PredictionTable {
  std::vector<std::string> names;  ///< From the first column; empty strings if that is a feature.
  arma::mat values;                ///< feature_count × sample_count.
};

/// Reads the model's `features` from the table `file`. They are matched by name, in the header or
/// in the first column, and the other columns are ignored. If they are unnamed, the table must have
/// either as many columns as the training table had, or exactly the features that the model uses.
PredictionTable read_prediction_table(const std::filesystem::path& file,
                                      const FeatureNames& features);

}  // namespace facelab
