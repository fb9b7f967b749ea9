#include "app/cli/common_options.h"
#include "app/cli/console_observer.h"
#include "app/run_experiment.h"
#include "facelab/text.h"

namespace facelab {
namespace {

Shard parse_shard(const Arguments& arguments) {
  const std::optional<std::string> value = arguments.get_string("shard");
  if (!value) return {};
  std::vector<double> parts;
  for (const std::string& part : split(*value, '/'))
    parts.push_back(parse_number(part).value_or(0));
  if (parts.size() != 2 || parts[0] < 1 || parts[0] > parts[1] || parts[1] > 1e6 ||
      std::floor(parts[0]) + std::floor(parts[1]) != parts[0] + parts[1]) {
    refuse("--shard must be I/N with I from 1 to N, as in 2/8, not '{}'.", *value);
  }
  return {static_cast<std::uint32_t>(parts[0]), static_cast<std::uint32_t>(parts[1])};
}

int execute_run_command(const Arguments& arguments) {
  const RunOptions options = {.plan = parse_plan_options(arguments),
                              .output_directory = arguments.get_string("out"),
                              .writes_full_report = !arguments.has("no-report"),
                              .cell_timeout = parse_cell_timeout(arguments),
                              .shard = parse_shard(arguments)};
  const bool report_lists_exports = options.writes_full_report && options.shard.is_whole_run();
  const RunOutcome outcome =
      run_experiment(arguments.operands[0], options, [&](const Event& event) {
        report_event(event);
        const auto* failure = std::get_if<ExportFailure>(&event);
        if (failure != nullptr && !report_lists_exports)
          fmt::print(stderr, "error: an export failed: {}\n", failure->reason);
      });
  if (outcome.error) return get_exit_status(*outcome.error);
  if (!options.shard.is_whole_run()) {
    print_output("Shard {} of {} is in {}; {} failed. Combine the shards with 'facelab merge'.\n",
                 options.shard.index, options.shard.count, outcome.output_directory.string(),
                 pluralize(outcome.counts.failed, "result"));
  }
  return outcome.has_failures ? kExitFailure : kExitSuccess;
}

}  // namespace

Command make_run_command() {
  return {"run",
          "FILE.yaml",
          "Run an experiment, computing only the results that its output directory lacks",
          "facelab run experiments/demo.yaml --out results/demo",
          {kOutOption,
           kThreadsOption,
           kMemoryOption,
           kDataDirOption,
           kPluginDirOption,
           kNoReportOption,
           kCellTimeoutOption,
           {"shard", "I/N", "Compute only shard I of N, for 'facelab merge' to combine."}},
          execute_run_command};
}

}  // namespace facelab
