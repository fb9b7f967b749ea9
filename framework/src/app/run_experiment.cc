#include "app/run_experiment.h"

#include "app/run_measures.h"
#include "common/support/stop_requests.h"
#include "execution/supervisor/script_revisions.h"
#include "experiment/script/script.h"
#include "facelab/parallel.h"
#include "plan/shards.h"
#include "report/report.h"
#include "report/run_list.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

void validate_run_options(const RunOptions& options) {
  if (options.plan.thread_count == 0U) refuse("thread_count must be at least 1; got 0.");
  const auto& [index, count] = options.shard;
  if (index > count || (index == 0 && count > 0))
    refuse("shard.index must be from 1 to shard.count ({}); got {}.", count, index);
}

/// Decides which stored results are valid, stores the manifest, and computes the other results.
ExecutionSummary compute_results(const Plan& plan, const RunOptions& options, Manifest& manifest,
                                 OutputDirectory& output) {
  const ExecutionLimits limits{plan.budget().job_concurrency(), options.cell_timeout};
  const ResultMask selection = add_common_results(plan, select_shard_results(plan, options.shard));
  std::vector<const Store*> stores = {&output.store()};
  // A shard reuses the results of an earlier, merged run in its directory.
  std::optional<Store> merged;
  if (!options.shard.is_whole_run() && fs::exists(output.path() / get_store_name()))
    stores.push_back(&merged.emplace(output.path() / get_store_name(), Store::Access::kRead));
  const int stop_signal = select_script_revisions(plan, selection, stores, limits, manifest);
  output.store().put(manifest);
  record_run_date(output.store(), manifest);
  if (merged) {
    merged->begin_transaction();
    for (const ResultId& id : plan.schedule().list_results(selection))
      output.store().copy_result(*merged, manifest, manifest, id);
    merged.reset();
  }
  ExecutionSummary summary = supervise_workers(plan, selection, limits, manifest, output.store());
  if (stop_signal != 0) summary.stop_signal = stop_signal;  // Unchecked results are not reported.
  return summary;
}

/// Groups the failed cells by method and reason. A cell's reason is that of its first failed split.
std::vector<CellFailure> group_cell_failures(std::vector<ResultId> failed_results,
                                             const Manifest& manifest, const Store& store) {
  std::ranges::sort(failed_results, {}, &ResultId::split);
  std::set<std::array<std::uint32_t, 3>> visited_cells;
  std::map<std::pair<std::string, std::string>, std::size_t> cell_counts;
  for (const ResultId& id : failed_results) {
    if (!visited_cells.insert({id.split_set, id.noise, id.pipeline}).second) continue;
    ++cell_counts[{manifest.pipelines[id.pipeline].method.name,
                   store.find_record(manifest.compute_record_key(id)).value().reason}];
  }
  std::vector<CellFailure> failures;
  failures.reserve(cell_counts.size());
  for (const auto& [key, count] : cell_counts) failures.push_back({key.first, key.second, count});
  return failures;
}

/// The body of run_experiment(). It fills `outcome` as it proceeds, so that the counts survive an
/// exception.
void execute_run(const fs::path& experiment_file, const RunOptions& options,
                 const Observer& observer, RunOutcome& outcome) {
  constexpr std::size_t kMaxWarmInterpreterCount = 4;
  const Stopwatch stopwatch;
  validate_run_options(options);
  const std::size_t thread_count = get_thread_count(options.plan);
  set_thread_count(thread_count);
  set_prestarted_interpreter_count(std::min(thread_count, kMaxWarmInterpreterCount));

  Planner planner(options.plan);
  auto plan = planner.plan_experiment(experiment_file);
  OutputDirectory output(outcome.output_directory, options.shard);
  Manifest manifest = plan->manifest();
  manifest.shard_index = options.shard.index;
  manifest.shard_count = options.shard.count;
  for (const DatasetInfo& dataset : manifest.datasets) {
    observer(DatasetLoaded{dataset.label.name, dataset.description});
    emit_dataset_warnings(dataset);
  }
  emit_skipped_cell_warnings(*plan);

  const ExecutionSummary summary = compute_results(*plan, options, manifest, output);
  outcome.counts = {summary.total_count, summary.reused_count, summary.computed_count,
                    summary.failed_results.size()};
  if (summary.stop_signal != 0) {
    const std::string message = fmt::format(
        "Stopped, with {} of {} results stored in {}. Run the same command again to resume.",
        summary.reused_count + summary.computed_count, summary.total_count, output.path().string());
    outcome.error = {RunError::Kind::kStopped, {{message}}, summary.stop_signal};
    return;
  }
  if (summary.computed_count > 0) check_data_files(manifest);
  observer(ComputationFinished{outcome.counts, stopwatch.own_seconds()});
  for (const CellFailure& failure :
       group_cell_failures(summary.failed_results, manifest, output.store()))
    observer(failure);
  for (const std::string& reason : summary.export_errors) observer(ExportFailure{reason});
  outcome.has_failures = !summary.failed_results.empty() || !summary.export_errors.empty();

  if (options.shard.is_whole_run()) {
    plan.reset();  // The report reads only the store, so the datasets can be freed.
    const std::size_t failure_count =
        report_run(output, {.is_full = options.writes_full_report, .manifest = std::move(manifest)},
                   planner.registry());
    outcome.has_failures |= failure_count > 0;
  } else {
    manifest.is_shard_finished = true;
    output.store().put(manifest);
    output.store().commit();
  }
}

}  // namespace

fs::path get_default_output_directory(const fs::path& experiment_file) {
  return fs::path("results") / get_experiment_name(experiment_file);
}

RunOutcome run_experiment(const fs::path& experiment_file, const RunOptions& options,
                          const Observer& observer) {
  const ScopedConsoleSink sink(make_console_sink(observer));
  // An earlier run in this process may have been stopped, and its input files may have changed.
  clear_stop_signal();
  clear_path_hash_cache();
  clear_data_files();

  RunOutcome outcome;
  outcome.output_directory =
      options.output_directory.value_or(get_default_output_directory(experiment_file));
  try {
    execute_run(experiment_file, options, observer, outcome);
  } catch (const std::exception& exception) {
    outcome.error = to_run_error(exception);
  }
  stop_interpreters();
  if (outcome.error) observer(*outcome.error);
  return outcome;
}

}  // namespace facelab
