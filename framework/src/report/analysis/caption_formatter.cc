#include "report/analysis/caption_formatter.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "facelab/text.h"
#include "report/analysis/sample_counts.h"

namespace facelab {
namespace {

std::string replace_separators(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '.'; }, ' ');
  return name;
}

const std::string* find_setting(const Label::Pairs& pairs, const std::string& name) {
  const auto match = std::ranges::find(pairs, name, &Label::Pairs::value_type::first);
  return match != pairs.end() ? &match->second : nullptr;
}

std::vector<std::string> split_at(const std::string& text, std::string_view separator) {
  return std::views::split(text, separator) | std::ranges::to<std::vector<std::string>>();
}

/// Replaces each word of the snake-case `identifier` that `spellings` has in another case.
std::string spell_words(const std::string& identifier, const std::vector<std::string>& spellings) {
  std::vector<std::string> words = split(identifier, '_');
  for (const std::string& spelling : spellings)
    std::ranges::replace(words, to_lowercase(spelling), spelling);
  return join(words, " ");
}

std::vector<std::string> list_parameter_names(const Label& label) {
  std::vector<std::string> names(std::from_range, std::views::keys(label.fixed));
  names.append_range(std::views::keys(label.swept));
  return names;
}

bool is_without_method(const PipelineInfo& pipeline) {
  return pipeline.method.name == "none" && !pipeline.method.is_alias;
}

std::string join_nonempty(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

/// Returns the parameter `corruption` of a noise with one step, or an empty string.
std::string get_corruption(const NoiseInfo& noise) {
  return format_identifier(get_setting(noise.label, "corruption"));
}

template <class Member>
std::vector<std::uint32_t> list_distinct_indices(std::span<const Cell> cells, Member member) {
  std::set<std::uint32_t> indices;
  for (const Cell& cell : cells) indices.insert(cell.*member);
  return {indices.begin(), indices.end()};
}

const char* get_sample_noun(const Manifest& manifest, std::span<const Cell> cells) {
  const auto is_image = [&](Cell cell) {
    return manifest.datasets[manifest.split_sets[cell.split_set].dataset].is_image;
  };
  return std::ranges::all_of(cells, is_image) ? "images" : "samples";
}

}  // namespace

std::string capitalize(std::string text) {
  const std::string first_word = text.substr(0, text.find_first_of(" -("));
  if (!text.empty() &&
      std::ranges::none_of(first_word, [](char c) { return c >= 'A' && c <= 'Z'; }))
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string get_title(const Label& label) { return label.title.empty() ? label.name : label.title; }

std::string get_setting(const Label& label, const std::string& name) {
  for (const Label::Pairs* pairs : {&label.fixed, &label.swept}) {
    if (const std::string* value = find_setting(*pairs, name)) return *value;
  }
  return "";
}

std::string append_parenthesized(const std::string& name, const std::vector<std::string>& details) {
  return details.empty() ? name : fmt::format("{} ({})", name, join(details));
}

std::string format_identifier(const std::string& identifier) {
  return spell_words(identifier, {"Gaussian", "JPEG"});
}

std::string format_measure_name(const std::string& name) {
  if (name == "cohen_kappa") return "Cohen's kappa";
  return spell_words(name, {"AUC", "EER", "F1", "FMR", "FNMR", "TAR", "FAR", "DIR", "Matthews"});
}

std::string format_parameter_name(const std::string& name,
                                  const std::vector<std::string>& other_names) {
  const std::vector<std::string> components = split_at(name, "__");
  for (std::size_t count = 1; count < components.size(); ++count) {
    const std::string suffix = join(std::span(components).last(count), "__");
    if (std::ranges::none_of(other_names, [&](const std::string& other) {
          return other != name && ("__" + other).ends_with("__" + suffix);
        }))
      return replace_separators(join(std::span(components).last(count), " "));
  }
  return replace_separators(join(components, " "));
}

std::string format_list(const std::vector<std::string>& items, std::string_view last_separator,
                        std::size_t max_count) {
  std::vector<std::string> distinct_items;
  std::set<std::string> seen;
  std::ranges::copy_if(items, std::back_inserter(distinct_items),
                       [&](const std::string& item) { return seen.insert(item).second; });
  if (distinct_items.size() < 2 || distinct_items.size() > max_count)
    return join_truncated(distinct_items, max_count);
  return fmt::format("{}{}{}", join(std::span(distinct_items).first(distinct_items.size() - 1)),
                     last_separator, distinct_items.back());
}

/// Returns the phrase template for protocol parameter `name`. `{}` is the placeholder for the
/// value, and square brackets enclose a plural suffix.
std::string CaptionFormatter::get_protocol_template(std::uint32_t split_set,
                                                    const std::string& name) const {
  const DatasetInfo& dataset = manifest_.datasets[manifest_.split_sets[split_set].dataset];
  const std::string per_class_unit =
      fmt::format("{}[s] per {}", dataset.is_image ? "image" : "sample",
                  dataset.are_classes_people ? "person" : "class");
  const std::map<std::string, std::string> phrases = {
      {"train_per_class", "{} training " + per_class_unit},
      {"test_per_class", "{} test " + per_class_unit},
      {"train_fraction",
       uses_stable_wording_ ? "a training share of {}" : "a training fraction of {}"},
      {"permutations", "{} permutation[s]"},
      {"generic_classes", "{} generic class[es]"},
      {"unknown_classes", "{} unknown class[es]"},
      {"folds", "{} folds"},
      {"pairs_per_fold", "{} pairs per fold"},
      {"test_folds", "test folds {}"},
      {"repeats", "{} repeat[s]"},
      {"group_by", uses_stable_wording_ ? "each {} on one side" : "splits grouped by {}"},
      {"learn_on", "learning on {}"},
      {"train", "training on {}"},
      {"gallery", "a gallery of {}"},
      {"test", "testing on {}"}};
  return phrases.contains(name) ? phrases.at(name) : replace_separators(name) + " {}";
}

std::string CaptionFormatter::format_setting(Cell cell, Axis axis, const std::string& name,
                                             const std::string& value) const {
  std::string value_text = value;
  if (key_formatter_.get_label(cell, axis).settings.contains(name + "=" + value) &&
      value.contains(':')) {
    for (const auto& [separator, replacement] : {std::pair(",", " and "), {"|", ", "}, {":", " "}})
      boost::replace_all(value_text, separator, replacement);
  }
  if (axis == Axis::kProtocol && name == "test_folds") boost::replace_all(value_text, "|", ", ");
  if (axis == Axis::kProtocol && name == "group_by" && value == "none") return "no grouping";
  if (axis == Axis::kProtocol) {
    std::string phrase = get_protocol_template(cell.split_set, name);
    for (const char* suffix : {"s", "es"})
      boost::replace_all(phrase, fmt::format("[{}]", suffix), value == "1" ? "" : suffix);
    return boost::replace_first_copy(phrase, "{}", value_text);
  }
  if (!uses_stable_wording_ && name == "tune_by") return "tuned by " + format_measure_name(value);
  if (!uses_stable_wording_ && name.contains("__")) {
    const std::string short_name =
        format_parameter_name(name, list_parameter_names(key_formatter_.get_label(cell, axis)));
    const bool is_boolean = value == "True" || value == "False";
    return format_setting(cell, axis, short_name, is_boolean ? to_lowercase(value) : value);
  }
  if (name == "tune_on") return fmt::format("tuned on {} folds", value);
  if (name.ends_with("apply_to"))
    return value == "both" ? "on both sides"
                           : fmt::format("on the {} side", value == "train" ? "training" : "test");
  if (name == "augment") return fmt::format("{} copies", value);
  if (name == "metric" || name == "kernel") return value;
  if (name == "corruption") return format_identifier(value);
  if (value == "tuned") return "tuned " + replace_separators(name);
  if (value == "true" || value == "false")
    return (value == "true" ? "" : "no ") + replace_separators(name);
  return fmt::format(
      "{} {}",
      replace_separators(name.starts_with("augment.") ? name.substr(name.find('.') + 1) : name),
      value_text);
}

std::vector<std::string> CaptionFormatter::format_settings(Cell cell, Axis axis,
                                                           const Variables& excluded) const {
  const Label& label = key_formatter_.get_label(cell, axis);
  std::vector<std::string> settings;
  for (const auto& [name, value] :
       key_formatter_.list_distinguishing_settings(cell, axis, excluded)) {
    const bool is_implied_by_title = name == "path" && find_setting(label.fixed, name) != nullptr &&
                                     get_title(label) != label.name;
    if (!is_implied_by_title) settings.push_back(format_setting(cell, axis, name, value));
  }
  return settings;
}

std::string CaptionFormatter::format_entry(Cell cell, Axis axis, const Variables& excluded) const {
  if (axis == Axis::kPreprocess && !uses_stable_wording_) return format_steps(cell, excluded);
  return append_parenthesized(get_title(key_formatter_.get_label(cell, axis)),
                              format_settings(cell, axis, excluded));
}

/// Returns the preprocessing steps, each followed by its own settings.
std::string CaptionFormatter::format_steps(Cell cell, const Variables& excluded) const {
  const Label& label = key_formatter_.get_label(cell, Axis::kPreprocess);
  const std::vector<std::string> step_names = split_at(label.name, "+");
  std::vector<std::string> titles = split_at(get_title(label), " + ");
  if (titles.size() != step_names.size())  // A step's own name contains a plus sign.
    return append_parenthesized(get_title(label),
                                format_settings(cell, Axis::kPreprocess, excluded));
  std::vector<std::vector<std::string>> settings(titles.size());
  for (const auto& [name, value] :
       key_formatter_.list_distinguishing_settings(cell, Axis::kPreprocess, excluded)) {
    // The parameters of every step but the first have its name as a prefix.
    std::size_t step = titles.size() - 1;
    while (step > 0 && !name.starts_with(step_names[step] + ".")) --step;
    settings[step].push_back(format_setting(
        cell, Axis::kPreprocess, name.substr(step > 0 ? step_names[step].size() + 1 : 0), value));
  }
  for (std::size_t step = 0; step < titles.size(); ++step)
    titles[step] = append_parenthesized(titles[step], settings[step]);
  return join(titles, " + ");
}

bool CaptionFormatter::has_one_classifier_kind(std::uint32_t pipeline) const {
  return std::ranges::all_of(manifest_.pipelines, [&](const PipelineInfo& other) {
    return other.classifier.name.empty() ||
           other.classifier.name == manifest_.pipelines[pipeline].classifier.name;
  });
}

std::string CaptionFormatter::format_classifier_suffix(std::uint32_t index,
                                                       const Variables& excluded) const {
  if (!key_formatter_.is_distinguished_by(index, Axis::kClassifier)) return "";
  // If all pipelines use one classifier plugin, its settings alone identify it.
  return has_one_classifier_kind(index)
             ? join(format_settings({.pipeline = index}, Axis::kClassifier, excluded))
             : format_entry({.pipeline = index}, Axis::kClassifier, excluded);
}

std::string CaptionFormatter::format_without_method(std::uint32_t index,
                                                    const Variables& excluded) const {
  const PipelineInfo& pipeline = manifest_.pipelines[index];
  // As the last step, a method would have the same name as it has in a pipeline of its own.
  const auto is_last_step = [&](const PipelineInfo& other) {
    return ("+" + pipeline.preprocess.name).ends_with("+" + other.method.name);
  };
  if (uses_stable_wording_ || !is_without_method(pipeline) ||
      std::ranges::any_of(manifest_.pipelines, is_last_step))
    return "";
  const Cell cell{.pipeline = index};
  const bool is_only_method = std::ranges::all_of(manifest_.pipelines, is_without_method);
  const bool do_steps_differ = key_formatter_.is_distinguished_by(index, Axis::kPreprocess);
  const bool do_classifiers_differ = key_formatter_.is_distinguished_by(index, Axis::kClassifier);
  const std::string steps = format_steps(cell, excluded);
  std::string name;
  if (!steps.empty() && (do_steps_differ || (is_only_method && !do_classifiers_differ))) {
    name = join_nonempty({steps, format_classifier_suffix(index, excluded)}, ", ");
  } else if (is_only_method && do_steps_differ && has_one_classifier_kind(index)) {
    name = join_nonempty({"no preprocessing", format_classifier_suffix(index, excluded)}, ", ");
  } else if (is_only_method || (do_classifiers_differ && !has_one_classifier_kind(index))) {
    name = format_entry(cell, Axis::kClassifier, excluded);
  }
  return name.empty() ? ""
                      : append_parenthesized(name, format_settings(cell, Axis::kMethod, excluded));
}

std::string CaptionFormatter::format_pipeline(std::uint32_t index,
                                              const Variables& excluded) const {
  if (std::string name = format_without_method(index, excluded); !name.empty()) return name;
  const Cell cell{.pipeline = index};
  const std::string steps = key_formatter_.is_distinguished_by(index, Axis::kPreprocess)
                                ? format_entry(cell, Axis::kPreprocess, excluded)
                                : "";
  return join_nonempty({join_nonempty({steps, format_entry(cell, Axis::kMethod, excluded)}, " + "),
                        format_classifier_suffix(index, excluded)},
                       ", ");
}

std::string CaptionFormatter::format_dataset(std::uint32_t split_set,
                                             const Variables& excluded) const {
  return key_formatter_.append_synthetic_marker(
      format_entry({.split_set = split_set}, Axis::kDataset, excluded), split_set);
}

std::string CaptionFormatter::format_protocol(std::uint32_t split_set,
                                              const Variables& excluded) const {
  const Label& label = manifest_.split_sets[split_set].protocol;
  const bool has_one_protocol_kind =
      std::ranges::all_of(manifest_.split_sets,
                          [&](const SplitSet& other) { return other.protocol.name == label.name; });
  std::vector<std::string> parts = {label.is_alias          ? label.name
                                    : has_one_protocol_kind ? ""
                                                            : get_title(label)};
  for (const auto& [name, value] : key_formatter_.list_distinguishing_settings(
           {.split_set = split_set}, Axis::kProtocol, excluded)) {
    if (!label.is_alias || find_setting(label.swept, name) != nullptr)
      parts.push_back(format_setting({.split_set = split_set}, Axis::kProtocol, name, value));
  }
  return join_nonempty(parts, ", ");
}

std::string CaptionFormatter::format_noise(std::uint32_t index, const Variables& excluded) const {
  const NoiseInfo& info = manifest_.noises[index];
  const Label::Pairs distinguishing =
      key_formatter_.list_distinguishing_settings({.noise = index}, Axis::kNoise, excluded);
  const std::string* level = find_setting(distinguishing, info.level_name);
  if (info.label.name == "none" || (level != nullptr && info.is_identity()))
    return uses_stable_wording_ ? "no noise" : "clean";
  const bool has_single_level = level != nullptr && info.step_levels.size() == 1;
  const bool is_only_kind = std::ranges::all_of(manifest_.noises, [&](const NoiseInfo& other) {
    return other.is_identity() || other.label.name == info.label.name;
  });
  std::string title = get_title(info.label);
  std::vector<std::string> settings;
  for (const auto& [name, value] : distinguishing) {
    if (name == "corruption" && is_only_kind && info.step_levels.size() == 1) {
      title = format_identifier(value);  // The caption names the family.
    } else if (!has_single_level || name != info.level_name) {
      settings.push_back(format_setting({.noise = index}, Axis::kNoise, name, value));
    }
  }
  return append_parenthesized(title + (has_single_level ? " " + *level : ""), settings);
}

std::string CaptionFormatter::format_condition(TestCondition condition,
                                               const Variables& excluded) const {
  return join_nonempty({format_dataset(condition.split_set, excluded),
                        format_protocol(condition.split_set, excluded),
                        manifest_.noises.size() > 1 ? format_noise(condition.noise, excluded) : ""},
                       ", ");
}

std::string CaptionFormatter::format_phrase(Cell cell, const Variable& variable,
                                            const Variables& excluded) const {
  CaptionFormatter stable_formatter = *this;
  stable_formatter.uses_stable_wording_ = true;
  return stable_formatter.format_name(cell, variable, excluded);
}

std::string CaptionFormatter::capitalize_name(const std::string& text) const {
  const auto is_leading_alias = [&](const Label& label) {
    return label.is_alias && get_title(label) == label.name && text.starts_with(label.name) &&
           std::isalnum(static_cast<unsigned char>(text[label.name.size()])) == 0;
  };
  const bool starts_with_alias =
      std::ranges::any_of(manifest_.datasets, is_leading_alias, &DatasetInfo::label) ||
      std::ranges::any_of(manifest_.split_sets, is_leading_alias, &SplitSet::protocol) ||
      std::ranges::any_of(manifest_.noises, is_leading_alias, &NoiseInfo::label) ||
      std::ranges::any_of(manifest_.pipelines, [&](const PipelineInfo& pipeline) {
        return is_leading_alias(pipeline.preprocess) || is_leading_alias(pipeline.method) ||
               is_leading_alias(pipeline.classifier);
      });
  return starts_with_alias ? text : capitalize(text);
}

std::string CaptionFormatter::format_name(Cell cell, const Variable& variable,
                                          const Variables& excluded) const {
  if (variable.name.empty()) {
    return variable == kDatasets    ? format_dataset(cell.split_set, excluded)
           : variable == kProtocols ? format_protocol(cell.split_set, excluded)
           : variable == kNoises    ? format_noise(cell.noise, excluded)
                                    : format_pipeline(cell.pipeline, excluded);
  }
  const std::optional<std::string> value = key_formatter_.find_value(cell, variable);
  if (value && variable == kLevel && !uses_stable_wording_ &&
      manifest_.noises[cell.noise].is_identity())
    return "clean";
  return value ? format_setting(cell, variable.axis, variable == kLevel ? "level" : variable.name,
                                *value)
               : "";
}

std::string CaptionFormatter::format_heading(Cell cell, const Variable& variable) const {
  if (variable.name.empty()) {
    return variable == kDatasets    ? "Dataset"
           : variable == kProtocols ? "Protocol"
           : variable == kNoises    ? "Noise"
                                    : "Method";
  }
  const std::string name =
      variable == kLevel ? manifest_.noises[cell.noise].level_name : variable.name;
  if (const std::string* axis_label =
          find_setting(key_formatter_.get_label(cell, variable.axis).axis_labels, name))
    return *axis_label;
  std::string phrase = get_protocol_template(cell.split_set, name);
  if (variable.axis != Axis::kProtocol || !phrase.starts_with("{} "))
    return capitalize(format_parameter_name(
        name, list_parameter_names(key_formatter_.get_label(cell, variable.axis))));
  std::erase_if(phrase, [](char c) { return c == '[' || c == ']'; });
  return capitalize(phrase.substr(3));
}

/// Describes the protocols, with each parameter that all the split sets have and its values.
std::string CaptionFormatter::describe_protocols(std::span<const Cell> cells) const {
  const IndexList split_sets = list_distinct_indices(cells, &Cell::split_set);
  std::vector<std::string> titles;
  std::vector<std::string> repeat_counts;
  std::map<std::string, std::vector<std::string>> values;
  for (const std::uint32_t i : split_sets) {
    const SplitSet& split_set = manifest_.split_sets[i];
    titles.push_back(get_title(split_set.protocol));
    repeat_counts.push_back(std::to_string(split_set.repeat_count));
    for (const Label::Pairs* pairs : {&split_set.protocol.fixed, &split_set.protocol.swept}) {
      for (const auto& [name, value] : *pairs) values[name].push_back(value);
    }
  }
  std::vector<std::string> settings;
  for (const auto& [name, parameter_values] : values) {
    if (parameter_values.size() < split_sets.size() || name == "repeats" || name == "path" ||
        name == "from" || name == "permutations")
      continue;
    // Grouped and ungrouped split sets have no common description.
    if (name == "group_by" && std::ranges::contains(parameter_values, "none") &&
        format_list(parameter_values, " or ") != "none")
      continue;
    const std::string phrase = format_setting({.split_set = split_sets[0]}, Axis::kProtocol, name,
                                              format_list(parameter_values, " or "));
    settings.insert(name == "train_per_class" ? settings.begin() : settings.end(), phrase);
  }
  const std::string repeat_count_text = format_list(repeat_counts, " or ");
  return fmt::format("{}{}{}", repeat_count_text == "1" ? "" : repeat_count_text + " repeats of ",
                     format_list(titles, " or "),
                     settings.empty() ? "" : ", with " + format_list(settings));
}

std::string CaptionFormatter::format_noise_target(const NoiseInfo& noise,
                                                  std::span<const Cell> cells) const {
  const std::string side = get_corrupted_side(noise);
  if (std::ranges::all_of(
          cells, [&](Cell cell) { return manifest_.split_sets[cell.split_set].has_pairs(); })) {
    return side == "both"    ? "both of each pair, and on any training set"
           : side == "train" ? "the first of each pair, and on any training set"
                             : "the second of each pair";
  }
  return fmt::format("the {} {}",
                     side == "both"    ? "training and test"
                     : side == "train" ? "training"
                                       : "test",
                     get_sample_noun(manifest_, cells));
}

std::string CaptionFormatter::describe_noises(std::span<const Cell> cells) const {
  std::map<std::string, std::vector<std::string>> names_by_target;
  const IndexList noises = list_distinct_indices(cells, &Cell::noise);
  std::set<std::string> corruptions;
  for (const std::uint32_t i : noises) {
    if (!manifest_.noises[i].is_identity()) corruptions.insert(get_corruption(manifest_.noises[i]));
  }
  for (const std::uint32_t i : noises) {
    const NoiseInfo& info = manifest_.noises[i];
    if (info.is_identity()) continue;
    std::string name = noises.size() == 1 ? format_noise(i, {}) : get_title(info.label);
    if (corruptions.size() == 1 && !get_corruption(info).empty()) {
      name = fmt::format(
          "{} ({}{})", get_title(info.label), get_corruption(info),
          noises.size() == 1 ? fmt::format(", {} {}", info.level_name, info.level) : "");
    }
    names_by_target[format_noise_target(info, cells)].push_back(std::move(name));
  }
  std::string text;
  for (const auto& [target, names] : names_by_target) {
    text += fmt::format(" Noise on {}: {}.", target,
                        format_list(names, join(names).contains(" and ") ? ", and " : " and "));
  }
  return text;
}

/// Describes the preprocessing or the classifier: once if all pipelines have the same, and
/// otherwise for each method whose name omits it.
std::string CaptionFormatter::describe_component(std::span<const Cell> cells, Axis axis,
                                                 std::string_view heading, Style style) const {
  const auto format_sentence = [&](const std::string& owners, const std::string& description) {
    return style == Style::kCaption
               ? fmt::format(" {}{}: {}.", heading, owners, description)
               : fmt::format(" The {}{} was {}.", to_lowercase(heading), owners, description);
  };
  std::set<std::string> all_descriptions;
  std::vector<std::string> descriptions;
  std::map<std::string, std::vector<std::string>> methods_by_description;
  for (const std::uint32_t i : list_distinct_indices(cells, &Cell::pipeline)) {
    const Cell cell{.pipeline = i};
    const bool has_settings_in_name = key_formatter_.is_distinguished_by(i, axis);
    const std::string description = has_settings_in_name
                                        ? get_title(key_formatter_.get_label(cell, axis))
                                        : format_entry(cell, axis, {});
    all_descriptions.insert(description);
    const bool needs_description =
        axis == Axis::kPreprocess
            ? !has_settings_in_name
            : !description.empty() && (!has_settings_in_name || has_one_classifier_kind(i));
    if (!needs_description) continue;
    if (!methods_by_description.contains(description)) descriptions.push_back(description);
    const std::string short_name = format_without_method(i, {});
    methods_by_description[description].push_back(
        short_name.empty() ? get_title(manifest_.pipelines[i].method) : short_name);
  }
  if (all_descriptions.size() == 1) {
    const std::string& description = *all_descriptions.begin();
    return description.empty() ? "" : format_sentence("", description);
  }
  std::string text;
  for (const std::string& description : descriptions) {
    std::vector<std::string>& methods = methods_by_description[description];
    for (std::string& method : methods) {
      if (method.contains(',') || method.contains(" and ")) method = fmt::format("({})", method);
    }
    if (style == Style::kProse && description.empty()) continue;
    text += format_sentence(" of " + format_list(methods, " and ", methods.size()),
                            description.empty() ? "none" : description);
  }
  return text;
}

/// Defines the rules of the fusions, and names their members' classifiers.
std::string CaptionFormatter::describe_fusions(std::span<const Cell> cells) const {
  std::set<std::string> rules;
  std::vector<std::string> classifiers;
  for (const std::uint32_t i : list_distinct_indices(cells, &Cell::pipeline)) {
    const PipelineInfo& pipeline = manifest_.pipelines[i];
    rules.insert(pipeline.fusion_rule);
    for (const auto& [name, value] : pipeline.method.fixed) {
      if (!pipeline.fusion_rule.empty() && name.ends_with(".classifier"))
        classifiers.push_back(boost::replace_all_copy(value, "nearest-", "nearest "));
    }
  }
  std::string text;
  if (rules.contains("sum"))
    text +=
        " A sum adds its members' scores, standardized in cross-validation on the training data.";
  if (rules.contains("cascade"))
    text +=
        " A cascade takes the first member whose best score is within the range of its correct "
        "ones in cross-validation on the training data, and otherwise the last.";
  return classifiers.empty() ? text
                             : fmt::format("{} Members that extract features are classified by {}.",
                                           text, format_list(classifiers, " or "));
}

/// Gives the number and the origin of the pairs, and the folds that select the thresholds.
std::string CaptionFormatter::describe_pairs(std::span<const Cell> cells) const {
  std::vector<std::string> sources;
  for (const std::uint32_t i : list_distinct_indices(cells, &Cell::split_set)) {
    const SplitSet& split_set = manifest_.split_sets[i];
    std::size_t pair_count = 0;
    for (const PairList& pairs : split_set.pair_folds) pair_count += pairs.size();
    if (pair_count == 0) continue;
    sources.push_back(fmt::format(
        "{} in {} folds, {}", pair_count / split_set.repeat_count, split_set.count_pair_folds(),
        split_set.pair_file.empty() ? "drawn at random" : "from " + split_set.pair_file));
  }
  if (sources.empty()) return "";
  const bool has_fitted = std::ranges::any_of(
      cells, [&](Cell cell) { return manifest_.pipelines[cell.pipeline].is_fitted_for_pairs; });
  return fmt::format(
      " Pairs: {}. Each fold's threshold comes from other folds{}.", format_list(sources, ", or "),
      has_fitted ? "; a fitted method's from the next, which it is not fitted to" : "");
}

/// Returns one sentence for each nonzero member of SampleCounts, itemized by dataset.
std::string CaptionFormatter::describe_sample_counts(std::span<const Cell> cells) const {
  std::map<std::uint32_t, std::vector<Cell>> cells_by_dataset;
  std::set<std::uint32_t> training_datasets;
  for (const std::uint32_t i : list_distinct_indices(cells, &Cell::split_set)) {
    const SplitSet& split_set = manifest_.split_sets[i];
    cells_by_dataset[split_set.dataset].push_back({.split_set = i});
    if (split_set.training_dataset != 0) training_datasets.insert(split_set.training_dataset);
  }
  const std::array test_counts = {&SampleCounts::unscored_duplicates,
                                  &SampleCounts::scored_duplicates, &SampleCounts::unenrolled};
  std::array<std::vector<std::string>, test_counts.size()> test_items;
  std::map<bool, std::vector<std::string>> no_face_items;  // By DatasetInfo::has_center_crops.
  const auto add_no_face_item = [&](std::uint32_t index, const std::string& suffix) {
    const DatasetInfo& info = manifest_.datasets[index];
    if (info.no_face_count == 0) return;
    const std::size_t count = info.labels.size() + (info.has_center_crops ? 0 : info.no_face_count);
    no_face_items[info.has_center_crops].push_back(
        fmt::format("{} of {}{}", info.no_face_count, count, suffix));
  };
  for (const auto& [index, dataset_cells] : cells_by_dataset) {
    const std::string suffix = cells_by_dataset.size() + training_datasets.size() > 1
                                   ? " in " + format_dataset(dataset_cells[0].split_set)
                                   : "";
    add_no_face_item(index, suffix);
    const SampleCounts counts = count_samples(manifest_, dataset_cells);
    for (std::size_t k = 0; k < test_counts.size(); ++k) {
      if (const std::size_t count = counts.*test_counts[k]; count > 0)
        test_items[k].push_back(fmt::format("{} of {}{}", count, counts.test, suffix));
    }
  }
  for (const std::uint32_t index : training_datasets)
    add_no_face_item(index, " in " + get_title(manifest_.datasets[index].label));

  std::string text;
  for (const auto& [are_cropped, items] : no_face_items) {
    text += fmt::format(" Photographs with no detected face are {}: {}.",
                        are_cropped ? "cropped at the center" : "excluded",
                        format_list(items, " and ", items.size()));
  }
  constexpr std::array kPredicates = {"that duplicate a training or gallery sample are not scored",
                                      "that duplicate a training or gallery sample are scored",
                                      "of unenrolled classes are excluded from the accuracy"};
  for (std::size_t k = 0; k < test_items.size(); ++k) {
    if (test_items[k].empty()) continue;
    text +=
        fmt::format(" Test {} {}: {}, summed over all splits.", get_sample_noun(manifest_, cells),
                    kPredicates[k], format_list(test_items[k], " and ", test_items[k].size()));
  }
  return text;
}

std::string CaptionFormatter::describe_pipelines_and_samples(std::span<const Cell> cells,
                                                             Style style) const {
  return describe_component(cells, Axis::kPreprocess, "Preprocessing", style) +
         describe_component(cells, Axis::kClassifier, "Classifier", style) +
         describe_fusions(cells) + describe_pairs(cells) + describe_sample_counts(cells);
}

std::vector<std::string> CaptionFormatter::list_dataset_details(std::uint32_t split_set) const {
  const std::string name = format_dataset(split_set);
  std::vector<std::string> details;
  for (const auto& [key, value] :
       key_formatter_.get_label({.split_set = split_set}, Axis::kDataset).fixed) {
    const bool is_reported = key == "resize" || key == "align" || key == "where" ||
                             key == "class_by" || key == "classes" || key == "color" ||
                             key == "template";
    if (is_reported && !name.contains(value)) {
      details.push_back(key == "resize"
                            ? boost::replace_all_copy(value, "x", "×") + " pixels"
                            : format_setting({.split_set = split_set}, Axis::kDataset, key, value));
    }
  }
  return details;
}

std::string CaptionFormatter::format_caption(const std::string& subject,
                                             std::span<const Cell> cells) const {
  std::vector<std::string> datasets;
  for (const std::uint32_t split_set : list_distinct_indices(cells, &Cell::split_set))
    datasets.push_back(
        append_parenthesized(format_dataset(split_set), list_dataset_details(split_set)));
  return fmt::format("{} on {}, from {}.{}{}", subject, format_list(datasets),
                     describe_protocols(cells), describe_noises(cells),
                     describe_pipelines_and_samples(cells));
}

}  // namespace facelab
