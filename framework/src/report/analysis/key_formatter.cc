#include "report/analysis/key_formatter.h"

#include <algorithm>

#include "facelab/error.h"
#include "facelab/text.h"

namespace facelab {

namespace {

/// Entries are compared with those of the same name and implied settings.
std::string get_entry_identity(const Label& label) {
  std::string text = label.name;
  for (const auto& [name, setting] : label.implied) text += fmt::format(" {}={}", name, setting);
  return text;
}

}  // namespace

KeyFormatter::KeyFormatter(const Manifest& manifest) : manifest_(manifest) {
  std::vector<Cell> split_sets;
  std::vector<Cell> noises;
  std::vector<Cell> pipelines;
  for (std::uint32_t i = 0; i < manifest.split_sets.size(); ++i)
    split_sets.push_back({.split_set = i});
  for (std::uint32_t i = 0; i < manifest.noises.size(); ++i) noises.push_back({.noise = i});
  for (std::uint32_t i = 0; i < manifest.pipelines.size(); ++i)
    pipelines.push_back({.pipeline = i});
  for (const Axis axis : {Axis::kDataset, Axis::kProtocol}) record_differences(axis, split_sets);
  record_differences(Axis::kNoise, noises);
  for (const Axis axis : {Axis::kPreprocess, Axis::kMethod, Axis::kClassifier}) {
    record_differences(axis, pipelines);
  }

  std::map<std::string, std::uint32_t> first_pipeline_by_method;
  style_indices_.resize(pipelines.size());
  for (const Cell cell : pipelines) {
    const Label& method = get_label(cell, Axis::kMethod);
    if (first_pipeline_by_method.emplace(method.name, cell.pipeline).second)
      style_indices_[cell.pipeline] = first_pipeline_by_method.size() - 1;
    for (const Axis axis : {Axis::kPreprocess, Axis::kClassifier}) {
      if (axis == Axis::kClassifier && get_label(cell, axis).name.empty()) continue;
      if (!method.is_alias) component_variants_[{axis, ""}].insert(format_entry(cell, axis, {}));
      component_variants_[{axis, method.name}].insert(format_entry(cell, axis, {}));
    }
  }
  std::size_t next_style = first_pipeline_by_method.size();
  for (const Cell cell : pipelines) {
    if (first_pipeline_by_method[get_label(cell, Axis::kMethod).name] != cell.pipeline)
      style_indices_[cell.pipeline] = next_style++;
  }
}

/// A fixed setting is distinguishing if two entries of the same name differ in it.
void KeyFormatter::record_differences(Axis axis, const std::vector<Cell>& cells) {
  std::map<std::string, const Label*> first_label_by_name;
  for (const Cell cell : cells) {
    const Label& current = get_label(cell, axis);
    const Label& first =
        *first_label_by_name.emplace(get_entry_identity(current), &current).first->second;
    for (const auto& [left, right] : {std::pair(&current, &first), std::pair(&first, &current)}) {
      for (const auto& setting : left->fixed) {
        if (!std::ranges::contains(right->fixed, setting)) {
          distinguishing_settings_.emplace(axis, get_entry_identity(current), setting.first);
        }
      }
    }
  }
}

std::string get_corrupted_side(const NoiseInfo& noise) {
  std::set<std::string> sides;
  for (const Label::Pairs* pairs : {&noise.label.fixed, &noise.label.swept}) {
    for (const auto& [name, value] : *pairs) {
      if (name.ends_with(kApplyTo.name)) sides.insert(value);
    }
  }
  return sides.size() == 1 ? *sides.begin() : "both";
}

const Label& KeyFormatter::get_label(Cell cell, Axis axis) const {
  const SplitSet& split_set = manifest_.split_sets[cell.split_set];
  const PipelineInfo& pipeline_info = manifest_.pipelines[cell.pipeline];
  const std::array labels = {&manifest_.datasets[split_set.dataset].label,
                             &split_set.protocol,
                             &manifest_.noises[cell.noise].label,
                             &pipeline_info.preprocess,
                             &pipeline_info.method,
                             &pipeline_info.classifier};
  return *labels.at(std::to_underlying(axis));
}

std::optional<std::string> KeyFormatter::find_value(Cell cell, const Variable& variable) const {
  for (const auto& [name, text] : get_label(cell, variable.axis).swept) {
    if (name == (variable == kLevel ? manifest_.noises[cell.noise].level_name : variable.name))
      return text;
  }
  return std::nullopt;
}

Label::Pairs KeyFormatter::list_distinguishing_settings(Cell cell, Axis axis,
                                                        const Variables& excluded) const {
  // Any statement about accuracy depends on these, so names always include them.
  constexpr std::array kAlwaysIncluded = {"train_per_class", "generic_classes", "unknown_classes",
                                          "learn_on",        "augment",         "tune_on",
                                          "tune_by"};
  const Label& entry_label = get_label(cell, axis);
  const NoiseInfo& noise = manifest_.noises[cell.noise];
  Label::Pairs settings;
  std::ranges::copy_if(entry_label.fixed, std::back_inserter(settings), [&](const auto& setting) {
    return distinguishing_settings_.contains(
               {axis, get_entry_identity(entry_label), setting.first}) ||
           std::ranges::contains(kAlwaysIncluded, setting.first) ||
           (axis == Axis::kNoise && std::ranges::contains(noise.step_levels, setting.first));
  });
  std::ranges::copy_if(entry_label.swept, std::back_inserter(settings), [&](const auto& setting) {
    return std::ranges::none_of(excluded, [&](const Variable& variable) {
      return variable.axis == axis &&
             setting.first == (variable == kLevel ? noise.level_name : variable.name);
    });
  });
  return settings;
}

std::string KeyFormatter::format_entry(Cell cell, Axis axis, const Variables& excluded) const {
  std::string text = get_entry_identity(get_label(cell, axis));
  for (const auto& [name, setting] : list_distinguishing_settings(cell, axis, excluded))
    text += fmt::format(" {}={}", name, setting);
  return text;
}

std::string KeyFormatter::format_value(Cell cell, const Variable& variable,
                                       const Variables& excluded) const {
  if (!variable.name.empty()) return find_value(cell, variable).value_or("");
  return variable == kDatasets    ? format_dataset(cell.split_set, excluded)
         : variable == kProtocols ? format_protocol(cell.split_set, excluded)
         : variable == kNoises    ? format_noise(cell.noise, excluded)
                                  : format_pipeline(cell.pipeline, excluded);
}

bool KeyFormatter::is_distinguished_by(std::uint32_t pipeline, Axis axis) const {
  const Label& method = get_label({.pipeline = pipeline}, Axis::kMethod);
  const auto variants = component_variants_.find({axis, method.is_alias ? method.name : ""});
  return variants != component_variants_.end() && variants->second.size() > 1;
}

std::string KeyFormatter::format_dataset(std::uint32_t split_set, const Variables& excluded) const {
  return append_synthetic_marker(format_entry({.split_set = split_set}, Axis::kDataset, excluded),
                                 split_set);
}

std::string KeyFormatter::append_synthetic_marker(const std::string& text,
                                                  std::uint32_t split_set) const {
  const bool is_synthetic =
      manifest_.datasets[manifest_.split_sets[split_set].dataset].is_synthetic;
  return is_synthetic && !to_lowercase(text).contains("synthetic") ? text + " (synthetic)" : text;
}

std::string KeyFormatter::format_protocol(std::uint32_t split_set,
                                          const Variables& excluded) const {
  return format_entry({.split_set = split_set}, Axis::kProtocol, excluded);
}

std::string KeyFormatter::format_noise(std::uint32_t index, const Variables& excluded) const {
  const NoiseInfo& info = manifest_.noises[index];
  std::string text = format_entry({.noise = index}, Axis::kNoise, excluded);
  std::set<std::string> targets;
  for (const auto& [name, setting] : info.label.fixed) {
    if (distinguishing_settings_.contains({Axis::kNoise, info.label.name, name})) continue;
    if (name.ends_with("apply_to")) targets.insert(setting);
  }
  // By convention, noise applies to the test samples unless stated otherwise.
  if (targets.contains("both") || targets.contains("train")) {
    text += targets == std::set<std::string>{"train"} ? " (on training samples)"
                                                      : " (on training and test samples)";
  }
  return text;
}

std::string KeyFormatter::format_condition(TestCondition condition,
                                           const Variables& excluded) const {
  const std::string text = format_dataset(condition.split_set, excluded) + ", " +
                           format_protocol(condition.split_set, excluded);
  const std::string noise_name = format_noise(condition.noise, excluded);
  return noise_name == "none" ? text : text + ", " + noise_name;
}

std::string KeyFormatter::format_pipeline(std::uint32_t index, const Variables& excluded) const {
  const Cell cell{.pipeline = index};
  const auto format_component = [&](Axis axis) {
    return is_distinguished_by(index, axis) ? format_entry(cell, axis, excluded) : "";
  };
  const std::string preprocess = format_component(Axis::kPreprocess);
  const std::string classifier = format_component(Axis::kClassifier);
  return (preprocess.empty() ? "" : preprocess + " + ") +
         format_entry(cell, Axis::kMethod, excluded) +
         (classifier.empty() ? "" : ", " + classifier);
}

std::optional<std::uint32_t> KeyFormatter::find_reference() const {
  const std::string& requested_name = manifest_.report.reference;
  if (requested_name.empty()) return std::nullopt;
  std::vector<std::string> names;
  IndexList method_matches;
  for (std::uint32_t i = 0; i < manifest_.pipelines.size(); ++i) {
    if (names.emplace_back(format_pipeline(i)) == requested_name) return i;
    if (manifest_.pipelines[i].method.name == requested_name) method_matches.push_back(i);
  }
  if (method_matches.size() == 1) return method_matches[0];
  refuse("the report's reference, '{}', names {}.{} Give one of: {}.", requested_name,
         pluralize(method_matches.size(), "pipeline"), format_suggestion(requested_name, names),
         join_truncated(names, 20));
}

}  // namespace facelab
