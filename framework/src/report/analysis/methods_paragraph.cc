#include "report/analysis/methods_paragraph.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "facelab/text.h"
#include "report/analysis/tuned_values.h"

namespace facelab {
namespace {

/// Lists of phrases by key, in the order in which the keys first occur.
class PhraseGroups {
 public:
  std::vector<std::string>& operator[](const std::string& key) {
    const auto group = std::ranges::find(groups_, key, &Entry::first);
    return group != groups_.end() ? group->second : groups_.emplace_back(key, Phrases()).second;
  }
  auto begin() const { return groups_.begin(); }
  auto end() const { return groups_.end(); }

 private:
  using Phrases = std::vector<std::string>;
  using Entry = std::pair<std::string, Phrases>;

  std::vector<Entry> groups_;
};

/// Like format_list(), with no item omitted, and with semicolons if an item has a comma.
std::string format_full_list(const std::vector<std::string>& items) {
  const auto has_outer_comma = [](const std::string& item) {
    return item.substr(0, item.find('(')).contains(',') ||
           item.substr(item.rfind(')') + 1).contains(',');
  };
  if (std::ranges::none_of(items, has_outer_comma))
    return format_list(items, join(items).contains(" and ") ? ", and " : " and ", items.size());
  std::vector<std::string> distinct_items;
  for (const std::string& item : items) {
    if (!std::ranges::contains(distinct_items, item)) distinct_items.push_back(item);
  }
  if (distinct_items.size() > 1) distinct_items.back().insert(0, "and ");
  return join(distinct_items, "; ");
}

/// Names the cell's pipeline without its swept parameters, so that a sweep is named once.
std::string format_unswept_pipeline(const Study& study, Cell cell) {
  return study.caption_formatter.format_pipeline(cell.pipeline,
                                                 list_swept_variables(study.key_formatter, {cell}));
}

std::string state_data(const Study& study, const Cells& cells) {
  std::vector<std::string> pipelines;
  for (const Group& group : study.group_cells(cells, {kPipelines}, {}))
    pipelines.push_back(format_unswept_pipeline(study, group.cells[0]));
  std::vector<std::string> datasets;
  for (const Group& group : study.group_cells(cells, {kDatasets}, {})) {
    const std::uint32_t split_set = group.cells[0].split_set;
    const DatasetInfo& dataset = study.results.get_dataset(split_set);
    std::vector<std::string> details = study.caption_formatter.list_dataset_details(split_set);
    details.insert(details.begin(),
                   fmt::format("{} {} of {} {}", dataset.labels.size(),
                               dataset.is_image ? "images" : "samples", dataset.classes.size(),
                               dataset.are_classes_people ? "people" : "classes"));
    datasets.push_back(
        append_parenthesized(study.caption_formatter.format_dataset(split_set), details));
  }
  if (std::ranges::count(pipelines, pipelines[0]) < std::ssize(pipelines))
    return fmt::format("We compared these methods on {}: {}.", format_full_list(datasets),
                       format_full_list(pipelines));
  return fmt::format("We evaluated {} on {}.", format_full_list(pipelines),
                     format_full_list(datasets));
}

std::string state_protocols(const Study& study, const Cells& cells) {
  // Protocols are described together only if they differ in nothing but swept values.
  std::vector<std::string> descriptions;
  std::vector<std::string> unstated_groups;
  for (const Group& group :
       study.group_cells(cells, {kProtocols}, list_swept_variables(study.key_formatter, cells))) {
    descriptions.push_back(study.caption_formatter.describe_protocols(group.cells));
    for (const Cell cell : group.cells) {
      const std::string& attribute = study.manifest().split_sets[cell.split_set].group_by;
      if (!attribute.empty() && !descriptions.back().contains("grouped by"))
        unstated_groups.push_back(attribute);
    }
  }
  const bool is_always_grouped = std::ranges::none_of(cells, [&](Cell cell) {
    return study.manifest().split_sets[cell.split_set].group_by.empty();
  });
  std::string text = fmt::format(" The results are from {}.", format_full_list(descriptions));
  if (!unstated_groups.empty()) {
    text += fmt::format(" {} were grouped by {}.", is_always_grouped ? "The splits" : "Some splits",
                        format_list(unstated_groups, " or "));
  }
  return text + (study.manifest().pipelines.size() > 1 ? " All methods had the same splits." : "");
}

/// Returns `sigma 0.1 and 0.2` or, for many values, their range or their number.
std::string format_parameter_values(const std::string& heading,
                                    const std::vector<std::string>& values) {
  constexpr std::size_t kMaxListedValueCount = 5;
  const std::set<std::string> distinct_values(values.begin(), values.end());
  if (distinct_values.size() <= kMaxListedValueCount) return heading + " " + format_list(values);
  if (!std::ranges::all_of(
          values, [](const std::string& value) { return parse_number(value).has_value(); }))
    return fmt::format("{} types of {}", distinct_values.size(), heading);
  const auto [low, high] =
      std::ranges::minmax(values, {}, [](const std::string& value) { return parse_number(value); });
  return fmt::format("{} from {} to {}", heading, low, high);
}

/// Returns the title of `noises`, which are one plugin's, with the values of its level and of the
/// other settings that distinguish them.
std::string format_noise_family(const Study& study, const IndexList& noises) {
  PhraseGroups values_by_heading;
  for (const std::uint32_t index : noises) {
    const Cell cell{.noise = index};
    Label::Pairs settings =
        study.key_formatter.list_distinguishing_settings(cell, Axis::kNoise, {});
    if (const std::string corruption =
            get_setting(study.manifest().noises[index].label, "corruption");
        !corruption.empty())
      settings.emplace(settings.begin(), "corruption", corruption);
    for (const auto& [name, value] : settings) {
      if (name.ends_with(kApplyTo.name)) continue;
      std::string heading = study.caption_formatter.format_heading(cell, {Axis::kNoise, name});
      if (capitalize(to_lowercase(heading)) == heading) heading = to_lowercase(heading);
      values_by_heading[heading].push_back(name == "corruption" ? format_identifier(value) : value);
    }
  }
  std::vector<std::string> details;
  for (const auto& [heading, values] : values_by_heading)
    details.push_back(format_parameter_values(heading, values));
  return append_parenthesized(get_title(study.manifest().noises[noises[0]].label),
                              details.empty() ? details : std::vector{join(details, "; ")});
}

std::string state_noises(const Study& study, const Cells& cells) {
  const Manifest& manifest = study.manifest();
  PhraseGroups families_by_target;
  bool has_imagenet_c = false;
  const auto get_family_key = [&](std::uint32_t i) {
    return std::pair(manifest.noises[i].label.name, get_corrupted_side(manifest.noises[i]));
  };
  std::map<std::pair<std::string, std::string>, IndexList> families;
  for (std::uint32_t i = 0; i < manifest.noises.size(); ++i) {
    if (!manifest.noises[i].is_identity()) families[get_family_key(i)].push_back(i);
  }
  if (families.empty()) return " No noise was added.";
  std::vector<IndexList> ordered_families(std::from_range, std::views::values(families));
  std::ranges::sort(ordered_families);
  for (const IndexList& family : ordered_families) {
    const NoiseInfo& noise = manifest.noises[family[0]];
    families_by_target[study.caption_formatter.format_noise_target(noise, cells)].push_back(
        format_noise_family(study, family));
    // Under `as`, only the experiment's text has the plugin's name.
    has_imagenet_c |=
        noise.label.name.contains("imagenet-c") || (noise.label.settings.contains("corruption=") &&
                                                    manifest.experiment.contains("imagenet-c:"));
  }
  std::string text;
  for (const auto& [target, names] : families_by_target)
    text += fmt::format(" The noise on {}{} was {}.", target, target.contains(',') ? "," : "",
                        format_full_list(names));
  if (has_imagenet_c)
    text +=
        " The ImageNet-C corruptions follow their definitions in the Python package "
        "imagecorruptions.";
  return text;
}

std::string format_measure_title(const Study& study, const std::string& name) {
  const std::vector<MeasureInfo>& plugins = study.manifest().measures;
  const auto plugin = std::ranges::find(plugins, name, &MeasureInfo::name);
  const bool has_custom_title =
      plugin != plugins.end() && plugin->key != Key() && plugin->title != name;
  return has_custom_title ? plugin->title : format_measure_name(name);
}

/// Names the measure of `tune_by` or, for a fusion, that of each tuned member.
std::string format_tuning_measures(const Study& study, const PipelineInfo& pipeline) {
  std::vector<std::string> titles;
  const auto add_title = [&](const std::string& prefix) {
    const std::string measure = get_setting(pipeline.method, prefix + "tune_by");
    titles.push_back(format_measure_title(study, measure.empty() ? "accuracy" : measure));
  };
  for (const auto& [name, value] : pipeline.method.fixed) {
    if (!pipeline.fusion_rule.empty() && value == "tuned")
      add_title(name.substr(0, name.find('.') + 1));
  }
  if (titles.empty()) add_title("");
  return format_list(titles, " or ");
}

std::string state_tuning(const Study& study, const Cells& cells) {
  PhraseGroups parameters_by_procedure;
  std::vector<std::string> self_selected;
  std::set<std::pair<std::uint32_t, bool>> visited;
  for (const Cell cell : cells) {
    const bool has_pairs = study.manifest().split_sets[cell.split_set].has_pairs();
    if (!visited.emplace(cell.pipeline, has_pairs).second) continue;
    const PipelineInfo& pipeline = study.manifest().pipelines[cell.pipeline];
    if (!std::ranges::all_of(study.summary(cell).choices, &ParameterChoices::is_tuned))
      self_selected.push_back(format_unswept_pipeline(study, cell));
    const std::vector<std::string> names = list_tuned_parameters(study, cell);
    if (names.empty()) continue;
    const bool has_noise = study.manifest().has_noise();
    const std::string procedure =
        fmt::format("{} {}{}", format_tuning_measures(study, pipeline),
                    has_pairs ? "on the fold that sets the threshold"
                              : "in cross-validation on the training data",
                    !has_noise                     ? ""
                    : pipeline.tuned_on == "noisy" ? ", with the test noise"
                                                   : ", without the test noise");
    parameters_by_procedure[procedure].push_back(
        fmt::format("the {} of {}", format_list(names, " and ", names.size()),
                    format_unswept_pipeline(study, cell)));
  }
  std::string text;
  for (const auto& [procedure, parameters] : parameters_by_procedure)
    text += fmt::format(" A grid search chose {} by {}.", format_full_list(parameters), procedure);
  if (!self_selected.empty()) {
    text += fmt::format(" {} estimated some parameters from the training data.",
                        study.caption_formatter.capitalize_name(format_full_list(self_selected)));
  }
  if (!study.format_best_over_warning(cells).empty()) {
    text += fmt::format(
        " The reported value of {} is the best on the test results, which is optimistically "
        "biased.",
        format_parameter_name(study.options().best_over, {}));
  }
  return text.empty() ? " No parameter was tuned." : text;
}

std::string state_paired_tests(const Study& study, const Cells& cells) {
  PhraseGroups measures_by_test;
  std::vector<std::string> measures = study.options().measures;
  if (!std::ranges::contains(measures, "error")) measures.insert(measures.begin(), "accuracy");
  for (const std::string& measure : measures) {
    const std::size_t index = study.measures().find_index(measure);
    std::set<std::string> test_names;
    for (const Cell cell : cells) {
      const auto& tests = study.summary(cell).leader_tests;
      if (tests.contains(index)) test_names.insert(tests.at(index).name);
    }
    if (!test_names.empty())
      measures_by_test[format_list({test_names.begin(), test_names.end()}, " or ")].push_back(
          format_measure_title(study, measure));
  }
  std::vector<std::string> clauses;
  for (const auto& [test, names] : measures_by_test)
    clauses.push_back(fmt::format("in {} by a two-sided paired {}",
                                  format_list(names, " and ", names.size()), test));
  if (clauses.empty()) return "";
  const std::optional<std::uint32_t> reference = study.key_formatter.find_reference();
  return fmt::format(
      " Each method was compared with {} {}, with Holm's correction, at significance level {}.",
      reference ? study.caption_formatter.format_pipeline(*reference) : "the best",
      format_full_list(clauses), study.options().alpha);
}

std::string state_permutation_tests(const Study& study) {
  std::vector<std::string> counts;
  for (const SplitSet& split_set : study.manifest().split_sets) {
    const std::string count = get_setting(split_set.protocol, "permutations");
    if (!count.empty()) counts.push_back(count);
  }
  if (counts.empty()) return "";
  return fmt::format(
      " {} was tested against chance with {} permutations of the labels, for each of which "
      "everything was refitted.",
      counts.size() < study.manifest().split_sets.size() ? "Under some protocols, accuracy"
                                                         : "Accuracy",
      format_list(counts, " or "));
}

}  // namespace

std::string describe_methods(const Study& study) {
  Cells cells = list_cells(study.manifest());
  const auto has_no_result = [&](Cell cell) { return study.summary(cell).ok_repeat_count == 0; };
  if (std::ranges::all_of(cells, has_no_result)) return "No method gave a result.";
  std::erase_if(cells, has_no_result);
  return state_data(study, cells) + state_protocols(study, cells) +
         study.caption_formatter.describe_pipelines_and_samples(cells,
                                                                CaptionFormatter::Style::kProse) +
         state_noises(study, cells) + state_tuning(study, cells) +
         state_paired_tests(study, cells) + state_permutation_tests(study);
}

}  // namespace facelab
