#pragma once

#include <map>
#include <mutex>
#include <set>

#include "common/store/output_directory.h"
#include "experiment/registry/registry.h"
#include "measures/plugin_measure.h"
#include "report/report.h"

namespace facelab {

/// Supplies the measure plugins of stored runs.
///
/// A store cannot load code, yet `facelab report` needs nothing else. So every evaluation of a
/// user's measure is stored with its run, by a hash of its input, and is replayed wherever that
/// version of the plugin is not in the registry.
class RunMeasures {
 public:
  explicit RunMeasures(Registry& registry) : registry_(registry) {}

  /// Returns the measures of the host, `balanced_accuracy`, `macro_f1`, and those of `manifest`.
  /// They refer to this object.
  MeasureSet load_measures(const Manifest& manifest);

  /// Makes the evaluations of one run available.
  void read_evaluations(const Store& store, const Key& run_key);
  void write_evaluations(Store& store, const Key& run_key) const;

  /// Prints the distinct failures so far, and returns their number.
  std::size_t print_failures() const;

 private:
  double evaluate(const MeasureInfo& info, const Measure* role, const Measure::Input& input);

  Registry& registry_;
  std::mutex mutex_;
  std::map<Key, double> evaluations_;
  std::set<std::string> failures_;
};

/// Calls write_report() with the measures of the requested run. Failed measures add to its result.
std::size_t report_run(OutputDirectory& output_directory, ReportRequest request,
                       Registry& registry);

}  // namespace facelab
