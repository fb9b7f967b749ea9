#include "report/analysis/choices.h"

#include <algorithm>
#include <map>

#include "facelab/text.h"

namespace facelab {
namespace {

/// Splits `k=3 pca.dimensions=10` into its settings. Values and `step_names` may contain spaces.
std::vector<std::string> split_settings(const std::string& text,
                                        const std::vector<std::string>& step_names) {
  const auto starts_setting = [&](std::string_view remainder) {
    return remainder.find('=') < remainder.find_first_of(" ([{") ||
           std::ranges::any_of(
               step_names,
               [&](const std::string& step) { return remainder.starts_with(step + "."); });
  };
  std::vector<std::string> settings;
  int bracket_depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (settings.empty()) settings.emplace_back();
    if (std::string_view("([{").contains(text[i])) ++bracket_depth;
    if (std::string_view(")]}").contains(text[i])) --bracket_depth;
    if (text[i] == ' ' && bracket_depth <= 0 && settings.back().contains('=') &&
        starts_setting(std::string_view(text).substr(i + 1))) {
      settings.emplace_back();
    } else {
      settings.back() += text[i];
    }
  }
  return settings;
}

/// The number of parameters in `tune` that FitSummary::chosen_settings calls `name`.
long count_tuned_parameters(const PipelineInfo& pipeline, const std::string& name) {
  const auto count_tuned = [](const Label& label, const std::string& parameter) {
    return std::ranges::count(label.fixed, std::pair(parameter, std::string("tuned")));
  };
  const std::size_t dot = name.rfind('.');
  // A label has no prefix on the parameters of the first step.
  const bool is_first_step_parameter =
      dot != std::string::npos && pipeline.preprocess.name.starts_with(name.substr(0, dot));
  return count_tuned(pipeline.method, name) + count_tuned(pipeline.classifier, name) +
         (dot != std::string::npos ? count_tuned(pipeline.preprocess, name) : 0) +
         (is_first_step_parameter ? count_tuned(pipeline.preprocess, name.substr(dot + 1)) : 0);
}

std::string get_parameter_name(const std::string& setting) {
  return setting.substr(0, setting.find('='));
}

}  // namespace

std::string ParameterChoices::get_most_frequent_value() const {
  const std::string& setting = counts.at(0).first;
  return setting.substr(setting.find('=') + 1);
}

std::vector<ParameterChoices> count_choices(const PipelineInfo& pipeline,
                                            const std::vector<Repeat>& repeats) {
  // A name may repeat, as in `shrinkage=0.31 shrinkage=auto`: the method's estimates precede the
  // tuned settings. A key is therefore a name and the number of its later occurrences.
  using ParameterKey = std::pair<std::string, long>;
  std::vector<ParameterKey> keys;
  std::map<ParameterKey, std::map<std::string, std::size_t>> counts;
  const std::vector<std::string> step_names = split(pipeline.preprocess.name, '+');
  for (const Repeat& repeat : repeats) {
    if (!repeat.is_ok()) continue;
    for (const SplitResult& fold : repeat.folds) {
      const std::vector<std::string> settings =
          split_settings(fold.record.fit.chosen_settings, step_names);
      for (auto setting = settings.begin(); setting != settings.end(); ++setting) {
        const std::string name = get_parameter_name(*setting);
        const ParameterKey key(
            name, std::ranges::count(setting + 1, settings.end(), name, get_parameter_name));
        if (!counts.contains(key)) keys.push_back(key);
        ++counts[key][*setting];
      }
    }
  }
  const auto is_in_tune = [&](const ParameterKey& key) {
    return key.second < count_tuned_parameters(pipeline, key.first);
  };
  // Without `tune`, `tune_on` applies to the settings that the method proposes.
  const bool are_all_proposed =
      !pipeline.tuned_on.empty() && std::ranges::none_of(keys, is_in_tune);
  std::vector<ParameterChoices> choices;
  for (const ParameterKey& key : keys) {
    choices.push_back(
        {key.first, are_all_proposed || is_in_tune(key), {counts[key].begin(), counts[key].end()}});
    std::ranges::stable_sort(choices.back().counts, std::greater(),
                             &std::pair<std::string, std::size_t>::second);
  }
  std::ranges::stable_partition(choices, &ParameterChoices::is_tuned);
  return choices;
}

}  // namespace facelab
