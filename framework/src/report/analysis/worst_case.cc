#include "report/analysis/worst_case.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "facelab/error.h"
#include "facelab/text.h"
#include "report/analysis/comparisons.h"
#include "report/analysis/figures.h"

namespace facelab {
namespace {

/// Gives each probe of `worst` its outcome in `other`, if that is worse.
void merge_worse_outcomes(const SplitResult& other, SplitResult& worst) {
  using namespace record_arrays;
  for (std::size_t i = 0; i < worst.is_correct.size(); ++i)
    worst.is_correct[i] = worst.is_correct[i] && other.is_correct[i];
  IndexList ranks(std::from_range, worst.record.arrays.get(kRanks));
  IndexList predicted(std::from_range, worst.record.arrays.get(kPredictedClasses));
  for (auto [rank, label, other_rank, other_label] :
       std::views::zip(ranks, predicted, other.record.arrays.get(kRanks),
                       other.record.arrays.get(kPredictedClasses))) {
    // Rank 0, of a class that is not enrolled, is the worst.
    if (rank != 0 && (other_rank == 0 || other_rank > rank))
      std::tie(rank, label) = std::tuple(other_rank, other_label);
  }
  worst.record.arrays.set(kRanks, ranks);
  worst.record.arrays.set(kPredictedClasses, predicted);
}

std::vector<Repeat> load_worst_repeats(const Results& results, const Cells& cells) {
  std::vector<Repeat> repeats = results.load_repeats(cells[0]);
  for (const Cell cell : std::span(cells).subspan(1)) {
    const std::vector<Repeat> other_repeats = results.load_repeats(cell);
    for (auto [worst, other] : std::views::zip(repeats, other_repeats)) {
      if (other.status > worst.status) worst = other;
      if (!worst.is_ok()) continue;
      worst.correct_count = 0;
      for (auto [fold, other_fold] : std::views::zip(worst.folds, other.folds)) {
        merge_worse_outcomes(other_fold, fold);
        worst.correct_count += std::ranges::count(fold.is_correct, true);
      }
    }
  }
  return repeats;
}

/// A Study in which each cell of the cases has its case's summary.
class WorstCaseStudy {
 public:
  WorstCaseStudy(const Study& original, const std::vector<WorstCase>& cases)
      : summaries_(original.summaries().size()), study_(original.results, summaries_) {
    for (const WorstCase& worst_case : cases) {
      for (const Cell cell : worst_case.cells)
        summaries_[original.results.get_cell_index(cells_.emplace_back(cell))] = worst_case.summary;
    }
  }

  const Study& study() const { return study_; }
  const Cells& cells() const { return cells_; }
  Variable get_parameter() const {
    return find_variable(study_.key_formatter, study_.options().worst_over);
  }

  bool has_levels() const {
    return get_parameter() != kLevel && std::ranges::any_of(cells_, [&](Cell cell) {
             return study_.key_formatter.find_value(cell, kLevel).has_value();
           });
  }

 private:
  Summaries summaries_;
  Study study_;
  Cells cells_;
};

/// Returns the caption's sentences that define the worst case.
std::string describe_worst_cases(const WorstCaseStudy& worst, const std::vector<WorstCase>& cases) {
  const Study& study = worst.study();
  const Variable parameter = worst.get_parameter();
  std::set<std::vector<std::string>> value_lists;
  bool has_missing_cases = false;
  bool has_only_pairs = true;
  for (const WorstCase& worst_case : cases) {
    std::vector<std::string> values = list_values(study, worst_case.cells, parameter);
    std::ranges::transform(values, values.begin(), format_identifier);
    value_lists.insert(std::move(values));
    has_missing_cases |= worst_case.summary.ok_repeat_count == 0;
    has_only_pairs &= study.manifest().split_sets[worst_case.cells[0].split_set].has_pairs();
  }
  const std::vector<std::string>& values = *value_lists.begin();
  return fmt::format(
      " A {} counts as correct only if it is correct at every value of {}{}.{}",
      has_only_pairs ? "pair" : "probe", study.options().worst_over,
      value_lists.size() == 1 ? ": " + format_list(values, " and ", values.size())
                              : ". The values differ between the results; see worst_case.csv",
      has_missing_cases ? " There is no result where one value was skipped or failed." : "");
}

}  // namespace

void check_worst_over(const Manifest& manifest) {
  const std::string& name = manifest.report.worst_over;
  std::set<std::string> valid_names;
  for (const NoiseInfo& noise : manifest.noises) {
    for (const auto& [parameter, value] : noise.label.swept) {
      valid_names.insert(parameter);
      if (parameter == noise.level_name) valid_names.insert(kLevel.name);
    }
  }
  if (name.empty() || valid_names.contains(name)) return;
  const std::vector names(std::from_range, valid_names);
  refuse("'worst_over' takes a swept parameter of a noise, or the first of a 'zip', not '{}'.{} {}",
         name, format_suggestion(name, names),
         names.empty() ? "No noise is swept." : fmt::format("Expected one of: {}.", join(names)));
}

std::vector<WorstCase> compute_worst_cases(const Study& study) {
  const std::string& name = study.options().worst_over;
  if (name.empty()) return {};
  const Variable parameter = find_variable(study.key_formatter, name);
  Cells cells = list_cells(study.manifest());
  // kLevel matches the level of every noise, but `name` may be that of only some.
  std::erase_if(cells, [&](Cell cell) {
    return !study.key_formatter.find_value(cell, parameter) ||
           (parameter == kLevel && name != kLevel.name &&
            name != study.manifest().noises[cell.noise].level_name);
  });
  std::vector<WorstCase> cases;
  for (const Group& condition :
       study.group_cells(cells, {kDatasets, kProtocols, kNoises}, {parameter})) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Cells> cells_by_case;
    for (const Cell cell : condition.cells)
      cells_by_case[{cell.split_set, cell.pipeline}].push_back(cell);
    for (const auto& [key, case_cells] : cells_by_case) {
      const std::vector<Repeat> repeats = load_worst_repeats(study.results, case_cells);
      WorstCase& worst_case = cases.emplace_back(
          WorstCase{case_cells, summarize_cell(study.results, case_cells[0], repeats, false)});
      if (worst_case.summary.status == Status::kOk)
        worst_case.interval = estimate_accuracy_interval(study.results, key.first, repeats);
    }
  }
  return cases;
}

Table make_worst_case_table(const Study& study, const std::vector<WorstCase>& cases) {
  const WorstCaseStudy worst(study, cases);
  Table table = make_measure_table(
      worst.study(), worst.cells(),
      {.rows = {kPipelines},
       .columns = worst.has_levels() ? Variables{kDatasets, kLevel} : Variables{kDatasets},
       .merged = {worst.get_parameter()}},
      kAccuracyIndex, "Worst-case accuracy (%)");
  table.name = "worst-case";
  table.title += " over " + study.options().worst_over;
  table.caption += describe_worst_cases(worst, cases);
  return table;
}

std::vector<Figure> make_worst_case_figures(const Study& study,
                                            const std::vector<WorstCase>& cases) {
  if (cases.empty()) return {};
  const WorstCaseStudy worst(study, cases);
  if (!worst.has_levels()) return {};
  const Variables excluded = {kLevel, worst.get_parameter()};
  const std::vector<Group> panels =
      study.group_cells(worst.cells(), {kDatasets, kProtocols, kNoises}, excluded);
  std::vector<Figure> figures;
  for (const auto groups : panels | std::views::chunk(kMaxPanelCount)) {
    Figure& figure = figures.emplace_back(Figure{.kind = "overview", .name = "worst-case"});
    for (const Group& group : groups) {
      const Cell first = group.cells[0];
      Plot& plot = figure.panels.emplace_back(
          plot_measure(worst.study(), group.cells, kLevel, kAccuracyIndex));
      (plot.kind == Plot::Kind::kDots ? plot.x : plot.y).label = "Worst-case accuracy (%)";
      if (panels.size() > 1) {
        plot.title = study.caption_formatter.capitalize_name(
            study.caption_formatter.format_condition({first.split_set, first.noise}, excluded));
      }
    }
    arrange_panels(figure);
    figure.caption =
        study.caption_formatter.format_caption("Worst-case accuracy", worst.cells()) +
        describe_worst_cases(worst, cases) +
        format_curve_notes(worst.study(), figure, worst.cells(), kLevel, kAccuracyIndex);
  }
  return figures;
}

}  // namespace facelab
