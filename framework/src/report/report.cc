#include "report/report.h"

#include <fmt/format.h>
#include <algorithm>

#include "common/support/console.h"
#include "common/support/stop_requests.h"
#include "facelab/text.h"
#include "report/analysis/contents.h"
#include "report/analysis/methods_paragraph.h"
#include "report/latex_labels.h"
#include "report/render/csv_files.h"
#include "report/render/drawing.h"
#include "report/render/exports.h"
#include "report/render/latex.h"
#include "report/render/markup.h"
#include "report/render/page.h"
#include "report/render/pair_files.h"

namespace facelab {
namespace {

constexpr std::size_t kMaxPrintedCellCount = 1500;
constexpr std::size_t kMaxPrintedTableCount = 6;

void write_comparisons(const Study& study, Summaries& summaries, ReportDirectory& directory) {
  ComparisonFiles files(study.results, study.key_formatter, directory);
  for (const TestCondition condition : study.results.list_conditions()) {
    files.add(compare_pipelines(study.results, condition, study.key_formatter.find_reference(),
                                summaries),
              summaries);
  }
  files.finish();
}

void write_pictures(const Study& study, Page& page, ReportDirectory& directory) {
  page.montages = collect_montages(study.results, study.key_formatter, page.notes);
  std::map<std::string, int> counts;
  for (const Montage& montage : page.montages) {
    const std::string name = slugify(montage.title);
    const int count = ++counts[name];
    directory.write(count == 1 ? fmt::format("pictures/{}.png", name)
                               : fmt::format("pictures/{}-{}.png", name, count),
                    encode_png(tile_pictures(montage.pictures, montage.pictures.size())));
  }
}

/// Warns about each requested measure that is defined only for pairs and that some cells lack.
void warn_about_missing_pair_measures(const Study& study) {
  std::set<std::string> warnings;
  for (const std::string& name : study.options().measures) {
    const std::size_t measure = study.measures().find_index(name);
    if (study.measures()[measure].scope != MeasureDefinition::Scope::kPairs) continue;
    for (const Cell cell : list_cells(study.manifest())) {
      std::vector<std::string> notes;
      append_notes(study.summary(cell), measure, notes);
      if (notes.empty() || !std::isnan(study.summary(cell).estimates[measure].mean)) continue;
      warnings.insert(study.manifest().pipelines[cell.pipeline].method.name + ": " +
                      join(notes, " "));
    }
  }
  for (const std::string& warning : warnings) warn(warning);
}

void write_full_report(const Study& study, const std::string& label_prefix,
                       ReportDirectory& directory) {
  const Analyses analyses{rank_pipelines(study), compute_breakdowns(study),
                          compute_worst_cases(study)};
  const auto& [rankings, breakdowns, worst_cases] = analyses;
  write_fold_results(study.results, directory);
  write_robustness(study, directory);
  write_corruption_summary(study, directory);
  write_ranks(study, rankings, directory);
  write_breakdowns(study, breakdowns, directory);
  write_worst_cases(study, worst_cases, directory);
  if (!worst_cases.empty()) print_table(make_worst_case_table(study, worst_cases));

  Page page;
  if (study.manifest().format == 1) {
    warn(page.warnings.emplace_back(
        "These results were stored by facelab 0.1.0, which scored test images that have a copy in "
        "training, and gave some classifiers wrong verification scores (see the changelog). Run "
        "the experiment again before you publish such figures."));
  }
  if (study.manifest().format == 2) {
    warn(
        page.warnings.emplace_back("These results were stored by facelab 0.2.0, which gave wrong "
                                   "numbers for some scripts, tables and "
                                   "uses of 'class_by' (see the changelog). Run such experiments "
                                   "again before you publish them."));
  }
  for (const Summary& summary : study.summaries()) {
    // The EER's notes also apply to the ROC figure.
    append_notes(summary, study.measures().find_index("eer"), page.notes);
    for (const std::string& measure : study.options().measures)
      append_notes(summary, study.measures().find_index(measure), page.notes);
  }
  warn_about_missing_pair_measures(study);
  page.sentences = summarize_findings(study, rankings);
  page.findings = list_condition_findings(study);
  page.tables = choose_tables(study, analyses, page.notes);
  for (const Table& table : page.tables) {
    directory.write("tables/" + table.name + ".md", to_markdown(table));
    directory.write("tables/" + table.name + ".tex",
                    to_latex(table, study.options(), label_prefix));
  }
  directory.write("methods.tex", format_latex_paragraph(describe_methods(study)));
  page.figures = choose_figures(study, analyses, page.notes);
  page.svgs = render_figures(page.figures, study.options(), label_prefix, directory);
  if (std::ranges::contains(page.svgs, ""))
    page.warnings.emplace_back(
        "Figures are missing: gnuplot is not installed, or could not draw them.");
  if (study.options().includes_figure("pictures")) write_pictures(study, page, directory);
  directory.write("report.html", to_html(page, study));
}

void print_tables(const Study& study) {
  const std::vector<Table> tables = make_sweep_tables(study, kAccuracyIndex);
  std::ranges::for_each(std::span(tables).first(std::min(tables.size(), kMaxPrintedTableCount)),
                        print_table);
  if (const std::optional<Table> table = make_permutation_table(study)) {
    print_table(*table);
    std::vector<std::string> notes;
    for (const Summary& summary : study.summaries()) append_notes(summary, kAccuracyIndex, notes);
    if (!notes.empty())
      warn(
          "some permutations gave no result, which raises the p-values; see 'note' in "
          "measures.csv");
  }
  if (tables.size() > kMaxPrintedTableCount)
    print_output("summary.csv has the remaining results.\n");
}

/// Counts the cells by status, and the first few distinct reasons for skips and failures.
class StatusCounts {
 public:
  void add(const std::string& method, const Summary& summary) {
    constexpr std::size_t kMaxReasonCount = 8;
    ++counts_[summary.status];
    if (summary.status == Status::kOk) return;
    const std::string reason =
        fmt::format("{} {}: {}", method, get_status_name(summary.status), summary.reason);
    const std::size_t max_reason_count =
        summary.status == Status::kFailed ? 2 * kMaxReasonCount : kMaxReasonCount;
    if (reasons_.size() < max_reason_count || reasons_.contains(reason)) ++reasons_[reason];
  }

  std::size_t get_count(Status status) const {
    return counts_.contains(status) ? counts_.at(status) : 0;
  }

  void print_totals(std::size_t cell_count) const {
    print_output("{}: {} ok, {} skipped, {} failed.\n", pluralize(cell_count, "cell"),
                 get_count(Status::kOk), get_count(Status::kSkipped), get_count(Status::kFailed));
    std::fflush(stdout);
    for (const auto& [reason, reason_count] : reasons_) {
      inform(fmt::format("  {} ({})", reason, pluralize(reason_count, "cell")));
    }
  }

 private:
  std::map<Status, std::size_t> counts_;
  std::map<std::string, std::size_t> reasons_;
};

/// Returns the summaries only if they are needed later, so that a large grid takes little memory.
Summaries write_cell_files(const Results& results, ReportDirectory& directory, bool is_full,
                           StatusCounts& status_counts) {
  const Manifest& manifest = results.manifest();
  Summaries summaries;
  CellFiles files(results, directory, is_full);
  results.for_each_cell([&](Cell cell, const std::vector<Repeat>& repeats) {
    Summary summary = summarize_cell(results, cell, repeats, is_full);
    files.add(cell, repeats, summary);
    status_counts.add(manifest.pipelines[cell.pipeline].method.name, summary);
    if (is_full || manifest.cell_count() <= kMaxPrintedCellCount)
      summaries.push_back(std::move(summary));
  });
  files.finish();
  directory.write("run.yaml", manifest.experiment);
  return summaries;
}

}  // namespace

std::size_t write_report(OutputDirectory& output_directory, ReportRequest request) {
  const StopSignalGuard stop_signal_guard;
  Store& store = output_directory.store();
  const Results results(
      store, request.manifest ? std::move(*request.manifest) : find_manifest(store, request.run_id),
      std::move(request.measures));
  const Manifest& manifest = results.manifest();
  const bool is_latest =
      request.run_id.empty() || request.run_id == find_manifest(store).compute_run_id();
  ReportDirectory directory(output_directory, manifest, is_latest);
  StatusCounts status_counts;
  Summaries summaries = write_cell_files(results, directory, request.is_full, status_counts);
  if (!summaries.empty()) {
    const Study study(results, summaries);
    if (manifest.cell_count() <= kMaxPrintedCellCount) print_tables(study);
    if (request.is_full) {
      write_comparisons(study, summaries, directory);
      write_full_report(study, make_label_prefix(manifest, output_directory.path(), is_latest),
                        directory);
    }
  }

  std::set<std::string> export_errors;
  if (request.is_full) {
    ReportOptions options = manifest.report;
    std::ranges::copy(request.additional_exports, std::back_inserter(options.exports));
    export_errors = write_exports(results, options, directory);
  }
  const auto previous_hashes = output_directory.store().get_written_files();
  directory.finish(request.is_full);
  if (is_latest) relabel_archived_floats(output_directory, previous_hashes);
  status_counts.print_totals(manifest.cell_count());
  for (const std::string& error : export_errors) inform("error: an export failed: " + error);
  print_output("{}: {}\n", request.is_full ? "Report" : "Results",
               (directory.path() / (request.is_full ? "report.html" : "results.csv")).string());
  return status_counts.get_count(Status::kFailed) + export_errors.size();
}

}  // namespace facelab
