#include "report/analysis/report_options.h"

#include <algorithm>

#include "facelab/error.h"
#include "facelab/text.h"
#include "report/analysis/overview.h"
#include "report/analysis/worst_case.h"

namespace facelab {
namespace {

void check_attribute(const Manifest& manifest, const std::string& name) {
  std::vector<std::string> attribute_names = {"class"};
  for (const SplitSet& split_set : manifest.split_sets) {
    std::ranges::transform(manifest.datasets[split_set.dataset].attributes,
                           std::back_inserter(attribute_names), &Attribute::name);
  }
  if (std::ranges::contains(attribute_names, name)) return;
  refuse("'by' names '{}', which is not an attribute of any dataset.{} The attributes are {}.",
         name, format_suggestion(name, attribute_names), format_list(attribute_names));
}

void check_measure(const Manifest& manifest, const MeasureSet& measures, const std::string& name) {
  const MeasureDefinition& measure = measures[measures.find_index(name)];
  if (std::ranges::any_of(manifest.split_sets, [&](const SplitSet& split_set) {
        return split_set.splits.empty() || measure.applies_to(split_set.has_pairs());
      }))
    return;
  refuse("the measure '{}' is {} under the protocol 'pairs'.", name,
         measure.applies_to(true) ? "defined only" : "not defined");
}

void check_order(const KeyFormatter& key_formatter, const std::string& name) {
  const CaptionFormatter caption_formatter(key_formatter);
  const Cells cells = list_cells(key_formatter.manifest());
  for (const Variable& variable : Variables{kPipelines, kDatasets, kNoises, kProtocols} +
                                      list_swept_variables(key_formatter, cells)) {
    if (std::ranges::any_of(cells, [&](Cell cell) {
          return matches_name(caption_formatter, key_formatter, cell, variable, name);
        }))
      return;
  }
  refuse("'order' names '{}', which is neither an entry of this experiment nor a swept value.",
         name);
}

}  // namespace

void check_report_options(const Manifest& manifest, const MeasureSet& measures) {
  const ReportOptions& options = manifest.report;
  const KeyFormatter key_formatter(manifest);
  key_formatter.find_reference();
  for (const std::string& name : options.measures) check_measure(manifest, measures, name);
  if (options.target_fmr > 0) check_measure(manifest, measures, "fmr");
  for (const std::string& name : options.by) check_attribute(manifest, name);
  for (const std::string& name : options.order) check_order(key_formatter, name);
  if (!options.best_over.empty()) {
    const Variable variable = find_variable(key_formatter, options.best_over);
    if (variable.name.empty() || variable.axis < Axis::kPreprocess) {
      refuse("'best_over' takes a swept parameter of a step, a method or a classifier, not '{}'.",
             options.best_over);
    }
  }
  check_worst_over(manifest);
  if (!options.x.empty() && find_variable(key_formatter, options.x).name.empty())
    refuse("'x' takes a swept parameter, not '{}'.", options.x);
  const auto check_distinct = [&](std::vector<std::string> names,
                                  const std::vector<std::string>& other_names) {
    std::ranges::copy(other_names, std::back_inserter(names));
    std::set<Variable> seen;
    for (const std::string& name : names) {
      if (!name.empty() && !seen.insert(find_variable(key_formatter, name)).second)
        refuse("the overview's layout names '{}' more than once.", name);
    }
  };
  check_distinct(options.rows, options.columns);
  check_distinct(options.panels, {options.x});
  if (!options.where.empty()) filter_overview_cells(key_formatter);
}

}  // namespace facelab
