// Calls to the bundled plugins in this process. `parameters` are YAML, such as `k: 3`.

#pragma once

#include "support/synthetic_data.h"
#include "support/testing.h"

namespace facelab::test {

PluginSpec make_spec(Kind kind, const std::string& name, const std::string& parameters = "");

Model fit_method(const std::string& name, const std::string& parameters,
                 const TrainingSet& training);

/// Fits a method that returns an Embedding, and applies it to `probes`.
arma::mat compute_embedding(const std::string& name, const std::string& parameters,
                            const TrainingSet& training, const arma::mat& probes);

/// Returns Scores::identification: class_count × probe_count.
arma::mat compute_scores(const Scorer& scorer, const TrainingSet& training,
                         const arma::mat& probes);

/// Concatenates the index of the highest score in each column, such as "0120".
std::string format_predictions(const arma::mat& scores);

arma::fmat apply_noise(const std::string& name, const std::string& parameters,
                       Image image = make_patterned_image());

arma::fmat apply_preprocessor(const std::string& name, const std::string& parameters = "",
                              const Image& image = make_patterned_image());

}  // namespace facelab::test
