#pragma once

#include "facelab/measure.h"
#include "measures/measures.h"

namespace facelab {

/// A plugin of the kind `measure`, as the report and `tune_by` call it.
struct MeasurePlugin {
  MeasureInfo info;
  std::function<double(const Measure::Input&)> compute;
  /// Receives the message of any exception but Declined that `compute` throws on a whole repeat.
  /// If it returns, the measure has no value. On a subset, which may lack a class, an exception
  /// only means that.
  std::function<void(const std::string&)> report_failure;
};

MeasureDefinition define_measure(const MeasurePlugin& plugin);

}  // namespace facelab
