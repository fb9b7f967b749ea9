#pragma once

#include "report/analysis/tables.h"

namespace facelab {

/// The level at which the accuracy first falls ten points below the clean accuracy, by linear
/// interpolation from the mild end of a curve.
struct BreakingLevel {
  double level = NAN;
  std::string_view reason{};  ///< Why `level` is NaN.
};

/// Returns the accuracy of `cell`, or NaN unless all its repeats are ok.
double get_accuracy(const Study& study, Cell cell);

/// Returns the accuracy of the pipeline of `cell` without noise, or NaN if the grid has none.
double get_clean_accuracy(const Study& study, Cell cell);

/// Accuracy as a function of one noise's level.
struct NoiseCurve {
  std::vector<TestCondition> conditions;  ///< One for each level.

  /// For each pipeline: the area under its curve, divided by the range of the levels. NaN if a
  /// level has no result.
  std::vector<double> areas;
  std::vector<BreakingLevel> breaking_levels;  ///< For each pipeline.
};

std::vector<NoiseCurve> compute_noise_curves(const Study& study);

/// Returns nullopt if there are no curves.
std::optional<Table> make_areas_table(const Study& study);

}  // namespace facelab
