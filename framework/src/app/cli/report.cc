#include "report/report.h"
#include "app/cli/common_options.h"
#include "app/run_measures.h"
#include "common/support/console.h"
#include "facelab/text.h"
#include "report/analysis/results.h"
#include "report/run_list.h"

namespace facelab {
namespace {

void print_runs(const std::vector<RunDescription>& runs) {
  constexpr std::size_t kMaxChangeCount = 6;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [id, date, summary, changes] : runs) {
    // One line for each run, whose first word is its ID.
    rows.push_back(
        {id, summary, date, rows.empty() ? "(the latest)" : "",
         changes.empty()
             ? ""
             : "Changes: " +
                   join(std::span(changes).first(std::min(changes.size(), kMaxChangeCount)), "; ") +
                   (changes.size() > kMaxChangeCount
                        ? fmt::format("; and {} more", changes.size() - kMaxChangeCount)
                        : "")});
  }
  print_columns(rows);
}

int execute_report_command(const Arguments& arguments) {
  const std::filesystem::path path = arguments.operands[0];
  ReportRequest request;
  request.additional_exports = split(join(arguments.get_all("export"), ","), ',');
  for (const std::string& kind : request.additional_exports) {
    if (kind == "predictions" || kind == "splits") continue;
    refuse(
        "--export must be predictions or splits, not '{}'. For the arrays, add "
        "'report: {{export: [bases, features, scores]}}' to the experiment and run it again.",
        kind);
  }
  if (!std::filesystem::exists(path / get_store_name())) {
    refuse(
        "{}: there is no {} here. Specify the output directory of a run; shards require 'facelab "
        "merge' "
        "first.",
        path.string(), get_store_name());
  }
  if (arguments.has("list")) {
    print_runs(describe_runs(Store(path / get_store_name(), Store::Access::kRead)));
    return kExitSuccess;
  }
  request.run_id = arguments.get_string("run").value_or("");
  OutputDirectory output(path);
  Registry registry(list_plugin_directories(parse_plan_options(arguments)));
  return report_run(output, request, registry) > 0 ? kExitFailure : kExitSuccess;
}

}  // namespace

Command make_report_command() {
  return {"report",
          "DIR",
          "Regenerate the tables and figures from stored results",
          "facelab report results/demo --export predictions,splits",
          {{"export", "LIST", "Also write predictions.csv or splits.csv."},
           {"list", "",
            "List the stored runs, with their dates and how each differs from the one before."},
           {"run", "ID", "Write the report of that earlier run, into earlier/ID."},
           kThreadsOption,
           kPluginDirOption},
          execute_report_command};
}

}  // namespace facelab
