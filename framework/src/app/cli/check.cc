#include "app/cli/common_options.h"
#include "common/support/console.h"
#include "facelab/text.h"
#include "plan/inferences.h"

namespace facelab {
namespace {

int execute_check_command(const Arguments& arguments) {
  Planner planner(parse_plan_options(arguments));
  const auto plan = planner.plan_experiment(arguments.operands[0]);
  const Manifest& manifest = plan->manifest();
  print_output("{} is valid.\n", arguments.operands[0]);
  for (const DatasetInfo& dataset : manifest.datasets) {
    print_output("Data: {}: {}\n", trim(dataset.label.name + " " + dataset.label.settings),
                 dataset.description);
    emit_dataset_warnings(dataset);
  }
  for (const SplitSet& split_set : manifest.split_sets) {
    if (split_set.note.empty()) continue;
    warn(fmt::format("{}, {}{}: {}", manifest.datasets[split_set.dataset].label.name,
                     split_set.protocol.name, split_set.splits.empty() ? " will be skipped" : "",
                     split_set.note));
  }
  print_output("Grid: {} ({} x {} x {}), with {} over all splits\n",
               pluralize(manifest.cell_count(), "cell"),
               pluralize(manifest.split_sets.size(), "data and protocol setting"),
               pluralize(manifest.noises.size(), "noise setting"),
               pluralize(manifest.pipelines.size(), "pipeline"),
               pluralize(plan->schedule().result_count(), "result"));
  emit_skipped_cell_warnings(*plan);
  const std::size_t inference_count = std::ranges::fold_left(
      count_inferences(*plan, plan->schedule().select_all_results()), 0UZ, std::plus());
  if (inference_count > 0)
    print_output("Inferences: about {}, less those in the feature cache\n", inference_count);
  print_output("Memory: about {} for {} at a time, of {} allowed\n",
               format_bytes(plan->budget().peak_bytes()),
               pluralize(plan->budget().job_concurrency(), "training set"),
               format_bytes(planner.memory_bytes()));
  return kExitSuccess;
}

}  // namespace

Command make_check_command() {
  return {"check",
          "FILE.yaml",
          "Validate an experiment, and show its datasets, grid size, inferences and memory",
          "facelab check experiments/demo.yaml",
          {kThreadsOption, kMemoryOption, kDataDirOption, kPluginDirOption},
          execute_check_command};
}

}  // namespace facelab
