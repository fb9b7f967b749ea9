#include "report/run_list.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <map>

#include "facelab/text.h"

namespace facelab {
namespace {

constexpr const char* kDateName = "date";

/// The value of each setting by its path, as in `methods.lda.dimensions`. An entry has its own
/// path, with an empty value.
using FlatSettings = std::map<std::string, std::string>;

void flatten_yaml(const YAML::Node& node, const std::string& path, FlatSettings& settings) {
  if (node.IsMap()) {
    for (const auto& item : node) {
      const std::string name = (path.empty() ? "" : path + ".") + item.first.Scalar();
      std::string unique_name = name;
      for (int number = 2; !settings.emplace(unique_name, "").second; ++number)
        unique_name = fmt::format("{}#{}", name, number);
      flatten_yaml(item.second, unique_name, settings);
    }
    return;
  }
  std::vector<std::string> values;
  if (node.IsScalar()) values.push_back(node.Scalar());
  for (std::size_t i = 0; node.IsSequence() && i < node.size(); ++i)
    node[i].IsScalar() ? values.push_back(node[i].Scalar()) : flatten_yaml(node[i], path, settings);
  if (!values.empty()) settings[path] = join(values);
}

std::vector<std::string> list_changes(const std::string& earlier_text,
                                      const std::string& later_text) {
  FlatSettings earlier;
  FlatSettings later;
  flatten_yaml(YAML::Load(earlier_text), "", earlier);
  flatten_yaml(YAML::Load(later_text), "", later);
  FlatSettings paths = earlier;
  paths.insert(later.begin(), later.end());
  std::vector<std::string> changes;
  for (const auto& [path, value] : paths) {
    if (earlier.contains(path) && later.contains(path)) {
      if (value != later[path])
        changes.push_back(fmt::format("{}: {} -> {}", path, value, later[path]));
      continue;
    }
    // The parameters of an added or removed entry are not listed.
    const std::string parent = path.substr(0, path.rfind('.'));
    if (parent != path && earlier.contains(parent) != later.contains(parent)) continue;
    changes.push_back(fmt::format("{} {}{}", later.contains(path) ? "added" : "removed", path,
                                  value.empty() ? "" : ": " + value));
  }
  if (changes.empty())
    changes.emplace_back("the same settings; facelab, a plugin or a file that one reads differs");
  return changes;
}

}  // namespace

void record_run_date(Store& store, const Manifest& manifest) {
  store.set_run_value(manifest.compute_run_key(), kDateName,
                      std::format("{:%F %R} UTC", std::chrono::system_clock::now()));
}

std::vector<RunDescription> describe_runs(const Store& store) {
  std::vector<RunDescription> runs;
  std::string later_text;
  store.for_each_manifest([&](const Manifest& manifest) {
    const std::string id = manifest.compute_run_id();
    if (std::ranges::contains(runs, id, &RunDescription::id)) return;
    if (!runs.empty()) runs.back().changes = list_changes(manifest.experiment, later_text);
    later_text = manifest.experiment;
    std::vector<std::string> methods;
    for (const PipelineInfo& pipeline : manifest.pipelines) {
      if (!std::ranges::contains(methods, pipeline.method.name))
        methods.push_back(pipeline.method.name);
    }
    runs.push_back(
        {id, store.find_run_value(manifest.compute_run_key(), kDateName).value_or(""),
         fmt::format("{}: {} of {}", manifest.report.title,
                     pluralize(manifest.cell_count(), "cell"), join_truncated(methods, 6))});
  });
  return runs;
}

}  // namespace facelab
