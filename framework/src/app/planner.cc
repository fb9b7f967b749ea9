#include "app/planner.h"

#include "app/run_measures.h"
#include "common/support/console.h"
#include "common/support/machine.h"
#include "facelab/text.h"
#include "report/analysis/report_options.h"

namespace facelab {

namespace fs = std::filesystem;

std::size_t get_thread_count(const PlanOptions& options) {
  return options.thread_count ? *options.thread_count : get_available_thread_count();
}

double get_memory_budget(const PlanOptions& options) {
  return options.memory_bytes ? *options.memory_bytes : get_available_memory();
}

std::vector<fs::path> list_plugin_directories(const PlanOptions& options) {
  std::vector<fs::path> directories = options.plugin_directories;
  for (const std::string& directory :
       split(get_environment_variable("FACELAB_PLUGIN_PATH").value_or(""), ':')) {
    if (fs::is_directory(directory)) directories.emplace_back(directory);
  }
  return directories;
}

DataDirectory open_data_directory(const PlanOptions& options) {
  if (options.data_directory)
    setenv("FACELAB_DATA", fs::absolute(*options.data_directory).c_str(), 1);
  return DataDirectory(std::nullopt);
}

Planner::Planner(const PlanOptions& options)
    : thread_count_(get_thread_count(options)),
      memory_bytes_(get_memory_budget(options)),
      data_directory_(open_data_directory(options)),
      registry_(list_plugin_directories(options)) {}

Experiment Planner::load_experiment(const fs::path& file) {
  return read_experiment(file, registry_, data_directory_);
}

std::unique_ptr<const Plan> Planner::create_plan(Experiment experiment) const {
  return std::make_unique<const Plan>(std::move(experiment), memory_bytes_, thread_count_);
}

std::unique_ptr<const Plan> Planner::plan_experiment(const fs::path& file) {
  auto plan = create_plan(load_experiment(file));
  try {
    RunMeasures measures(registry_);
    check_report_options(plan->manifest(), measures.load_measures(plan->manifest()));
  } catch (const InputError& error) {
    refuse("{}:{}: {}", file.string(), plan->experiment().resolved_tree.find("report")->line,
           error.what());
  }
  return plan;
}

void emit_dataset_warnings(const DatasetInfo& dataset) {
  for (const std::string& warning : dataset.warnings) warn(dataset.label.name + ": " + warning);
}

void emit_skipped_cell_warnings(const Plan& plan) {
  constexpr std::size_t kMaxWarningCount = 10;
  const Manifest& manifest = plan.manifest();
  const auto skipped_cells = plan.budget().list_skip_reasons();
  std::size_t warning_count = 0;
  for (const auto& [cell, reason] : skipped_cells) {
    if (++warning_count > kMaxWarningCount)
      return warn(fmt::format("and {} more", skipped_cells.size() - kMaxWarningCount));
    const PipelineInfo& pipeline = manifest.pipelines[cell.second];
    warn(fmt::format("{}{} on {} will be skipped: {}",
                     trim(pipeline.method.name + " " + pipeline.method.settings),
                     pipeline.classifier.name.empty() ? "" : " with " + pipeline.classifier.name,
                     manifest.datasets[manifest.split_sets[cell.first].dataset].label.name,
                     reason));
  }
}

}  // namespace facelab
