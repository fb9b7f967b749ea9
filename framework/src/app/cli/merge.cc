#include <ranges>
#include <set>

#include "app/cli/common_options.h"
#include "app/run_measures.h"
#include "common/support/console.h"
#include "execution/supervisor/script_revisions.h"
#include "facelab/text.h"
#include "report/report.h"
#include "report/run_list.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> find_shard_files(const std::vector<std::string>& paths) {
  std::set<fs::path> files;
  for (const fs::path path : paths) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
      if (is_shard_store(entry.path().filename().string())) files.insert(entry.path());
    }
    if (fs::is_regular_file(path)) files.insert(path);
    if (!fs::exists(path)) warn(path.string() + " does not exist");
  }
  return files;
}

/// Returns the common manifest of the shards. Throws InputError unless they belong to one run and
/// all of its shards are finished.
Manifest check_shards(const std::set<fs::path>& files) {
  std::optional<Manifest> first_manifest;
  std::string first_path;
  std::set<std::uint32_t> finished;
  std::set<std::string> kernels;
  std::vector<std::string> errors;
  for (const fs::path& file : files) {
    const std::optional<Manifest> manifest =
        Store(file, Store::Access::kRead).find_latest_manifest();
    if (!manifest || manifest->shard_count == 0) continue;
    if (!first_manifest) {
      first_manifest = *manifest;
      first_path = file.string();
    }
    if (manifest->shard_count != first_manifest->shard_count ||
        manifest->compute_grid_key() != first_manifest->compute_grid_key()) {
      errors.push_back(fmt::format(
          "{} (shard {} of {}) does not match {} (shard {} of {}): the number of shards, the "
          "experiment, its data, a plugin or facelab itself differs. Run it again, or exclude it.",
          file.string(), manifest->shard_index, manifest->shard_count, first_path,
          first_manifest->shard_index, first_manifest->shard_count));
    } else if (manifest->is_shard_finished) {
      finished.insert(manifest->shard_index);
      kernels.insert(manifest->blas);
    }
  }
  if (!first_manifest)
    refuse("there are no shards to merge. 'facelab run --shard I/N' creates them.");
  std::vector<std::string> missing;
  for (std::uint32_t i = 1; i <= first_manifest->shard_count; ++i) {
    if (!finished.contains(i))
      missing.push_back(fmt::format("{}/{}", i, first_manifest->shard_count));
  }
  if (!missing.empty()) {
    errors.push_back(
        fmt::format("missing or unfinished: shard {}. Run or submit again, then merge.",
                    join_truncated(missing, 40)));
  }
  if (!errors.empty()) throw InputError(join(errors, "\n"));
  if (kernels.size() > 1) {
    warn(
        "the shards ran on different BLAS kernels, so last digits and near ties may differ from "
        "one machine's: " +
        join(std::ranges::to<std::vector>(kernels), "; "));
  }
  return std::move(*first_manifest);
}

int execute_merge_command(const Arguments& arguments) {
  const std::optional<std::string> out = arguments.get_string("out");
  if (!out) refuse("merge requires --out DIR, which may be a directory that contains shards.");
  const std::set<fs::path> files = find_shard_files(arguments.operands);
  Manifest manifest = check_shards(files);
  OutputDirectory output(*out);
  for (const fs::path& file : files) output.store().copy_all(Store(file, Store::Access::kRead));
  merge_script_results(files, manifest, output.store());
  manifest.shard_index = manifest.shard_count = 0;
  manifest.is_shard_finished = false;
  output.store().put(manifest);
  record_run_date(output.store(), manifest);
  output.store().commit();
  Registry registry(list_plugin_directories(parse_plan_options(arguments)));
  return report_run(output, {!arguments.has("no-report")}, registry) > 0 ? kExitFailure
                                                                         : kExitSuccess;
}

}  // namespace

Command make_merge_command() {
  return {
      "merge",
      "DIR...",
      "Combine the shards in these directories or files, and write the report",
      "facelab merge part1 part2 --out results/whole",
      {{"out", "DIR", "The output directory."}, kNoReportOption, kThreadsOption, kPluginDirOption},
      execute_merge_command};
}

}  // namespace facelab
