#pragma once

// Reading and planning an experiment, for run_experiment() and for the commands that do not run it.

#include "plan/plan.h"

namespace facelab {

/// The resources that an experiment may use, and where its plugins and datasets are.
struct PlanOptions {
  std::optional<std::size_t> thread_count{};  ///< Default: get_available_thread_count().
  std::optional<double> memory_bytes{};       ///< Default: get_available_memory().
  /// Default: $FACELAB_DATA, else $XDG_DATA_HOME/facelab.
  std::optional<std::filesystem::path> data_directory{};
  /// Searched in addition to the installation and $FACELAB_PLUGIN_PATH.
  std::vector<std::filesystem::path> plugin_directories{};
};

std::size_t get_thread_count(const PlanOptions& options);

/// Returns the memory budget in bytes.
double get_memory_budget(const PlanOptions& options);

/// Returns `options.plugin_directories`, then the existing directories in $FACELAB_PLUGIN_PATH.
std::vector<std::filesystem::path> list_plugin_directories(const PlanOptions& options);

/// Also exports `options.data_directory` as $FACELAB_DATA, where plugins look for their models.
DataDirectory open_data_directory(const PlanOptions& options);

/// Turns experiment files into plans. It owns the plugins that an Experiment or a Plan refers to,
/// so it must outlive them.
class Planner {
 public:
  explicit Planner(const PlanOptions& options);

  /// Parses and validates `file` (`-` for standard input). Throws InputError if it is invalid.
  Experiment load_experiment(const std::filesystem::path& file);

  /// Loads and splits the datasets, and checks the memory budget.
  std::unique_ptr<const Plan> create_plan(Experiment experiment) const;

  /// Calls load_experiment() and create_plan(), then validates the `report` section.
  std::unique_ptr<const Plan> plan_experiment(const std::filesystem::path& file);

  Registry& registry() { return registry_; }
  double memory_bytes() const { return memory_bytes_; }

 private:
  std::size_t thread_count_;
  double memory_bytes_;
  DataDirectory data_directory_;
  Registry registry_;
};

/// Emits each of the dataset's warnings, prefixed with its name.
void emit_dataset_warnings(const DatasetInfo& dataset);

/// Emits a warning for each of the first ten cells that exceed a memory or size limit.
void emit_skipped_cell_warnings(const Plan& plan);

}  // namespace facelab
