#include "experiment/measure_reader.h"

#include <algorithm>

#include "facelab/text.h"

namespace facelab {

PluginSpecPtr read_measure(PluginSpecReader& reader, const Node& name) {
  std::vector<std::string> names = MeasureSet().list_names();
  try {
    if (const LoadedPlugin* plugin = reader.registry().find(Kind::kMeasure, name.text))
      return std::make_shared<PluginSpec>(make_plugin_spec(*plugin));
    if (std::ranges::contains(names, name.text)) return nullptr;
    names.append_range(reader.registry().list_names(Kind::kMeasure));
    refuse("{} is not a measure.{} Expected one of: {}, or your own with --plugin-dir.",
           name.describe(), format_suggestion(name.text, names), join(names));
  } catch (const InputError& error) {
    reader.diagnostics().add(name, error.what());
  }
  return nullptr;
}

MeasureInfo describe_measure(const LoadedPlugin& plugin) {
  const auto& role = std::get<Measure>(plugin.role);
  return {.name = std::string(plugin.name),
          .title = std::string(plugin.title.empty() ? plugin.name : plugin.title),
          .key = is_bundled(plugin) ? Key() : plugin.content_hash,
          .higher_is_better = role.higher_is_better,
          .needs_scores = role.needs_scores,
          .needs_every_class = role.needs_every_class,
          .uses_positive_class = role.uses_positive_class,
          .minimum = role.minimum,
          .maximum = role.maximum};
}

MeasureDefinition define_measure(const std::string& name, const PluginSpec* spec) {
  if (spec == nullptr) {
    const MeasureSet measures;
    return measures[measures.find_index(name)];
  }
  return define_measure({describe_measure(*spec->plugin), spec->role<Measure>().compute,
                         [](const std::string& message) { fail("{}", message); }});
}

}  // namespace facelab
