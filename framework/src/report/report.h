#pragma once

#include "common/store/output_directory.h"
#include "measures/measures.h"

namespace facelab {

struct ReportRequest {
  bool is_full = true;  ///< If false, writes only the three core CSV files and run.yaml.
  std::vector<std::string> additional_exports{};
  std::string run_id{};                ///< Empty for the latest run.
  std::optional<Manifest> manifest{};  ///< That run's manifest, if already loaded.
  MeasureSet measures{};               ///< With the plugins that the run names.
};

/// Writes the report of one run from the store of `output_directory`, and prints a summary. Returns
/// the number of failed cells and exports.
std::size_t write_report(OutputDirectory& output_directory, ReportRequest request);

}  // namespace facelab
