// facelab compare: the differences between the cells of two runs.

#include <algorithm>
#include <cmath>

#include "app/cli/common_options.h"
#include "app/run_measures.h"
#include "common/support/atomic_file.h"
#include "common/support/console.h"
#include "experiment/script/script.h"
#include "report/analysis/key_formatter.h"
#include "report/analysis/run_comparison.h"
#include "report/analysis/summary.h"

namespace facelab {
namespace {

/// The run of an operand: the latest of an output directory, or `DIR/earlier/ID`.
struct StoredRun {
  StoredRun(const std::filesystem::path& directory, const std::string& run_id)
      : store(directory / get_store_name(), Store::Access::kRead),
        manifest(find_manifest(store, run_id)) {}

  Store store;
  Manifest manifest;
};

StoredRun open_stored_run(const std::string& operand) {
  const std::filesystem::path path =
      (std::filesystem::absolute(operand) / "").lexically_normal().parent_path();
  const bool is_earlier = !std::filesystem::exists(path / get_store_name()) &&
                          path.parent_path().filename() == "earlier";
  const std::filesystem::path directory = is_earlier ? path.parent_path().parent_path() : path;
  if (!std::filesystem::exists(directory / get_store_name())) {
    refuse("{}: there is no {} here. Specify the output directory of a run, or DIR/earlier/ID.",
           operand, get_store_name());
  }
  return {directory, is_earlier ? path.filename().string() : ""};
}

std::string format_differences_csv(const Results& first, const Results& second,
                                   const std::vector<CellDifference>& differences) {
  std::string text =
      format_csv_line(Results::make_header({"measure", "first", "second", "difference", "test",
                                            "statistic", "p_value", "p_holm", "note"}));
  for (const CellDifference& row : differences) {
    const CsvRow fields = {row.measure,
                           format_csv_number(row.first_mean),
                           format_csv_number(row.second_mean),
                           format_csv_number(row.second_mean - row.first_mean),
                           row.test_name,
                           format_csv_number(row.test.statistic),
                           format_csv_number(row.test.p_value),
                           format_csv_number(row.p_holm),
                           row.note};
    text += format_csv_line(row.second ? second.make_row(*row.second, fields)
                                       : first.make_row(row.first.value_or(Cell()), fields));
  }
  return text;
}

void print_differences(const Results& first, const Results& second,
                       const std::vector<CellDifference>& differences) {
  const std::array formatters = {KeyFormatter(first.manifest()), KeyFormatter(second.manifest())};
  const auto format_p_value = [](double p) {
    return std::isnan(p) ? "" : fmt::format("{:.2g}", p);
  };
  std::vector<CsvRow> rows = {{"condition", "pipeline", "measure", "first", "second", "difference",
                               "p_value", "p_holm", "note"}};
  for (const CellDifference& row : differences) {
    const KeyFormatter& formatter = formatters.at(row.second ? 1 : 0);
    const Cell cell = row.second.value_or(row.first.value_or(Cell()));
    rows.push_back({formatter.format_condition({cell.split_set, cell.noise}),
                    formatter.format_pipeline(cell.pipeline), row.measure,
                    format_decimals(row.first_mean, 4), format_decimals(row.second_mean, 4),
                    format_decimals(row.second_mean - row.first_mean, 4),
                    format_p_value(row.test.p_value), format_p_value(row.p_holm), row.note});
  }
  print_columns(rows);
}

int execute_compare_command(const Arguments& arguments) {
  const std::optional<std::string> out = arguments.get_string("out");
  if (out && std::filesystem::exists(*out))
    refuse("{} exists, so it is not replaced. Specify another path.", *out);
  const std::array runs = {open_stored_run(arguments.operands[0]),
                           open_stored_run(arguments.operands[1])};
  Registry registry(list_plugin_directories(parse_plan_options(arguments)));
  RunMeasures measures(registry);
  for (const auto& [store, manifest] : runs)
    measures.read_evaluations(store, manifest.compute_run_key());
  const Results first(runs[0].store, runs[0].manifest, measures.load_measures(runs[0].manifest));
  const Results second(runs[1].store, runs[1].manifest, measures.load_measures(runs[1].manifest));
  const std::vector<CellDifference> differences = compare_runs(first, second);
  stop_interpreters();
  print_differences(first, second, differences);
  if (out) write_file(*out, format_differences_csv(first, second, differences));
  if (std::ranges::none_of(differences,
                           [](const CellDifference& row) { return row.first && row.second; }))
    warn(
        "the runs have no cell in common: their datasets, protocols, noises or methods have other "
        "names");
  return measures.print_failures() > 0 ? kExitFailure : kExitSuccess;
}

}  // namespace

Command make_compare_command() {
  return {
      "compare",
      "DIR1 DIR2",
      "Join the cells of two runs, with their differences, and paired tests where the splits match",
      "facelab compare results/demo/earlier/1a2b3c4d results/demo --out differences.csv",
      {{"out", "FILE", "Also write the rows, with every key column, to this new CSV file."},
       kThreadsOption,
       kPluginDirOption},
      execute_compare_command};
}

}  // namespace facelab
