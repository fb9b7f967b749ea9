#include <regex>

#include "app/cli/common_options.h"
#include "app/run_experiment.h"
#include "common/store/output_directory.h"
#include "common/support/atomic_file.h"
#include "common/support/process.h"
#include "execution/supervisor/supervisor.h"
#include "facelab/text.h"
#include "plan/shards.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

using StringList = std::vector<std::string>;

std::string format_shell_command(StringList tokens) {
  std::ranges::transform(tokens, tokens.begin(), shell_quote);
  return join(tokens, " ");
}

/// sbatch prints `id` or `id;cluster`, and a site's wrapper script may print other lines.
std::string parse_job_id(const std::string& output) {
  static const std::regex pattern("(?:Submitted batch job )?([0-9]{1,20})(?:;[^ ]{1,200})?");
  std::string job_id;
  for (const std::string& line : split(output, '\n')) {
    const std::string text(trim(line));
    if (std::smatch match; std::regex_match(text, match, pattern)) job_id = match[1];
  }
  if (job_id.empty()) {
    fail("sbatch accepted the job, but returned no job ID. It printed: {}", trim(output));
  }
  return job_id;
}

/// False for a shard with scripts: the plan has no salts, so only the job can check their results.
bool is_shard_complete(const Plan& plan, Shard shard, const fs::path& output_directory) {
  if (!fs::exists(output_directory / get_store_name(shard))) return false;
  const Store store(output_directory / get_store_name(shard), Store::Access::kRead);
  store.begin_transaction();
  const std::optional<Manifest> stored = store.find_latest_manifest();
  return stored && stored->is_shard_finished &&
         stored->compute_grid_key() == plan.manifest().compute_grid_key() &&
         std::ranges::all_of(
             plan.schedule().list_results(select_shard_results(plan, shard)),
             [&](const ResultId& id) { return is_stored(plan.manifest(), id, store); });
}

class Submission {
 public:
  Submission(const Arguments& arguments, std::uint32_t shard_count)
      : arguments_(arguments),
        options_(parse_plan_options(arguments)),
        output_directory_(fs::absolute(arguments.get_string("out").value_or(
            get_default_output_directory(arguments.operands[0])))),
        shard_count_(shard_count) {}

  const fs::path& output_directory() const { return output_directory_; }

  /// Submits a job array of the 1-based shard `indices`, and returns its job ID.
  std::string submit_shards(const IndexList& indices) const {
    StringList tokens = {
        get_executable_path(), "run",        fs::absolute(arguments_.operands[0]), "--out",
        output_directory_,     "--data-dir", open_data_directory(options_).path()};
    append_plugin_options(tokens);
    if (const double seconds = parse_cell_timeout(arguments_); seconds > 0) {
      tokens.insert(tokens.end(), {"--cell-timeout", fmt::format("{}", seconds)});
    }
    return submit_job(
        "run",
        fmt::format("{} --shard \"$SLURM_ARRAY_TASK_ID/{}\"", format_shell_command(tokens),
                    shard_count_),
        {fmt::format("--array={}", format_ranges(indices)), "--output=slurm/run-%A-%a.log"});
  }

  /// Submits the merge job, to start after the job `array_job_id` unless that is empty.
  std::string submit_merge(const std::string& array_job_id) const {
    StringList tokens = {get_executable_path(), "merge", "--out", "."};
    for (std::uint32_t i = 1; i <= shard_count_; ++i)
      tokens.push_back(get_store_name({i, shard_count_}));
    append_plugin_options(tokens);
    if (arguments_.has("no-report")) tokens.emplace_back("--no-report");
    StringList options = {"--output=slurm/merge-%j.log"};
    // afterany, not afterok: after a failure the merge must still start and log the missing shards.
    if (!array_job_id.empty()) options.push_back("--dependency=afterany:" + array_job_id);
    return submit_job("merge", format_shell_command(tokens), options);
  }

 private:
  void append_plugin_options(StringList& tokens) const {
    for (const fs::path& directory : list_plugin_directories(options_))
      tokens.insert(tokens.end(), {"--plugin-dir", fs::absolute(directory)});
  }

  static std::string format_ranges(const IndexList& indices) {
    StringList ranges;
    for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
      while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
      ranges.push_back(first == last ? std::to_string(indices[first])
                                     : fmt::format("{}-{}", indices[first], indices[last]));
    }
    return join(ranges, ",");
  }

  /// Options are passed on sbatch's command line, so that they cannot inject lines into the script.
  std::string submit_job(const std::string& name, const std::string& command,
                         const StringList& job_options) const {
    StringList tokens = {"sbatch", "--parsable", "--job-name=facelab-" + name};
    for (const auto& [facelab_option, sbatch_option] :
         {std::pair("partition", "partition"), std::pair("time", "time"),
          std::pair("threads", "cpus-per-task")}) {
      if (const auto value = arguments_.get_string(facelab_option))
        tokens.push_back(fmt::format("--{}={}", sbatch_option, *value));
    }
    if (options_.memory_bytes) {
      tokens.push_back(fmt::format("--mem={:.0f}M", std::ceil(*options_.memory_bytes / (1 << 20))));
    }
    std::ranges::copy(arguments_.get_all("sbatch"), std::back_inserter(tokens));
    std::ranges::copy(job_options, std::back_inserter(tokens));
    tokens.push_back("slurm/" + name + ".sh");
    const std::string script = fmt::format("#!/bin/sh\ncd {} && exec {}\n",
                                           shell_quote(output_directory_.string()), command);
    if (arguments_.has("dry-run")) {
      print_output("# {}:\n{}\n{}\n\n", tokens.back(), script, format_shell_command(tokens));
      return "JOB";
    }
    write_file(output_directory_ / tokens.back(), script);
    const ProgramResult result = run_program(tokens, output_directory_);
    if (result.status != 0) refuse("sbatch rejected the {} job: {}", name, trim(result.errors));
    return parse_job_id(result.output);
  }

  const Arguments& arguments_;
  PlanOptions options_;
  fs::path output_directory_;
  std::uint32_t shard_count_;
};

int execute_submit_command(const Arguments& arguments) {
  constexpr std::size_t kDefaultShardCount = 8;
  if (arguments.operands[0] == "-") refuse("the jobs must read the experiment from a file.");
  PlanOptions options = parse_plan_options(arguments);
  // The jobs run on other nodes, so this machine's memory does not limit them.
  options.memory_bytes = options.memory_bytes.value_or(arma::datum::inf);
  Planner planner(options);
  const auto plan = planner.plan_experiment(arguments.operands[0]);
  const auto shard_count = static_cast<std::uint32_t>(
      arguments.get_number(Integer("shards", "").between(1, 1000))
          .value_or(std::clamp<std::size_t>(count_useful_shards(*plan), 1, kDefaultShardCount)));
  const Submission submission(arguments, shard_count);
  if (!arguments.has("dry-run")) {
    if (!is_installed("sbatch"))
      refuse("sbatch is not on the PATH. --dry-run shows what would be submitted.");
    const OutputDirectory output(
        submission.output_directory());  // Creates and validates the directory.
  }

  IndexList missing;
  for (std::uint32_t i = 1; i <= shard_count; ++i) {
    if (!is_shard_complete(*plan, {i, shard_count}, submission.output_directory()))
      missing.push_back(i);
  }
  const std::string array_job_id = missing.empty() ? "" : submission.submit_shards(missing);
  const std::string merge_job_id = submission.submit_merge(array_job_id);
  if (arguments.has("dry-run")) return kExitSuccess;
  if (!missing.empty())
    print_output("Job {} runs {} of {} shards.\n", array_job_id, missing.size(), shard_count);
  print_output("Job {} merges them into {}. Logs are in its slurm subdirectory.\n", merge_job_id,
               submission.output_directory().string());
  return kExitSuccess;
}

}  // namespace

Command make_submit_command() {
  return {"submit",
          "FILE.yaml",
          "Run the missing shards as a Slurm job array, followed by a job that merges them",
          "facelab submit big.yaml --shards 20 --time 2:00:00 --memory 8G --sbatch=--account=lab",
          {{"shards", "N", "The size of the job array. Default: 8."},
           {"partition", "NAME", "Slurm's partition."},
           {"time", "TIME", "Slurm's time limit for each job."},
           {"memory", "SIZE", "The memory for each job, as in 500M or 8G."},
           {"threads", "N", "The number of CPUs for each job."},
           {"sbatch", "OPTION", "An additional option for sbatch. May be repeated."},
           {"dry-run", "", "Print the scripts and the commands, and submit nothing."},
           kOutOption,
           kDataDirOption,
           kPluginDirOption,
           kNoReportOption,
           kCellTimeoutOption},
          execute_submit_command};
}

}  // namespace facelab
