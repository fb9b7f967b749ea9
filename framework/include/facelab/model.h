// What a method returns from fit().

#pragma once

#include <limits>
#include <variant>

#include "facelab/error.h"
#include "facelab/hypothesis.h"
#include "facelab/parameter.h"
#include "facelab/scorer.h"

namespace facelab {

/// Linear features: basisᵀ (sample − training mean).
struct Projection {
  arma::mat basis;  ///< coordinate_count × feature_count.
};

/// Features that are any function of the sample.
struct Embedding {
  Mapping embed;

  /// If each sample's features are a row-major matrix, its column count, which becomes the width of
  /// the classifier's Format; otherwise 0.
  Index columns = 0;
};

/// A Mapping that selects features. The report counts how often each was selected.
struct KeptFeatures {
  arma::uvec features;  ///< Row indices, ascending.

  arma::mat operator()(const arma::mat& samples) const { return samples.rows(features); }
};

/// A fitted method. Its functions may be called from several threads at once.
struct Model {
  std::variant<Projection, Embedding, Scorer> map;
  arma::vec spectrum{};  ///< The eigenvalues behind the features, in the features' order.
  Index skipped_component_count = 0;  ///< How many leading entries of `spectrum` have no feature.
  std::string chosen{};  ///< The hyperparameters that the method selected, as `name=value`.
  std::string note{};    ///< Goes into the results' column `reason`.
  std::vector<Hypothesis> tests{};

  /// Returns pictures of the model. Called for the first split only.
  std::function<std::vector<Pictures>()> pictures{};

  /// If `spectrum` has only the leading eigenvalues, the sum of the others.
  double spectrum_remainder = 0;
};

/// Thrown by a method that declines because of its dimension tests, which are still reported.
struct DeclinedAfterTests : Declined {
  DeclinedAfterTests(const std::string& reason, arma::vec eigenvalues,
                     std::vector<Hypothesis> hypotheses)
      : Declined(reason), spectrum(std::move(eigenvalues)), tests(std::move(hypotheses)) {}

  arma::vec spectrum;
  std::vector<Hypothesis> tests;
};

/// The number of features, for a method whose features are ordered. See Method::nested.
inline constexpr auto kDimensions = Integer("dimensions", "The number of features to keep.")
                                        .at_least(1)
                                        .among("all")
                                        .derived("c − 1, or all if there are fewer");

/// Returns the value of `parameter`, or nullopt if it is `all` or is not set.
std::optional<Index> find_count(const Settings& settings, const Integer& parameter);

/// Returns the value of `parameter`: `available` for `all`, and min(default_count, available) if it
/// is not set. Declines if the value exceeds `available`, or `available` is 0.
Index count_to_keep(const Settings& settings, const Integer& parameter, Index available,
                    Index default_count = std::numeric_limits<Index>::max());

}  // namespace facelab
