#include "experiment/plugin_spec.h"

#include <ranges>
#include <set>

#include "experiment/literals.h"
#include "experiment/ranges.h"
#include "experiment/setting_weight.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

constexpr double kMaxTuningCandidates = 10'000;

/// Parameters that vary together, each with its values.
using Sweep = std::vector<std::pair<std::string, std::vector<ParameterValue>>>;

/// Values in `keywords` are not paths, and are unchanged.
void make_absolute(Node& node, const std::vector<std::string>& keywords,
                   const fs::path& base_directory) {
  if (node.is_scalar() && !node.text.starts_with("~/") &&
      !std::ranges::contains(keywords, to_lowercase(node.text))) {
    node.text = fs::absolute(base_directory / node.text).lexically_normal().string();
  }
  for (Node& item : node.items) make_absolute(item, keywords, base_directory);
}

Node make_default_node(const Parameter& parameter, const std::string& text) {
  if (!parameter.is_swept_by_default) return Node::scalar(text);
  Node list{.type = Node::Type::kList};
  for (const std::string& value : split(text, ' ')) list.items.push_back(Node::scalar(value));
  return list;
}

/// Validates the parameters of one entry.
class ParameterReader {
 public:
  ParameterReader(Node& arguments, const std::vector<Parameter>& parameters,
                  const std::string& owner_name, Diagnostics& diagnostics)
      : arguments_(arguments),
        parameters_(parameters),
        owner_name_(owner_name),
        diagnostics_(diagnostics) {}

  std::vector<std::string> list_names() const {
    std::vector<std::string> result;
    result.reserve(parameters_.size());
    for (const Parameter& parameter : parameters_) result.emplace_back(parameter.name);
    return result;
  }

  Fields read_tuned() {
    const Node* tune = arguments_.find("tune");
    if (tune == nullptr) return {};
    if (!tune->is_map() || tune->keys.empty()) {
      diagnostics_.add(*tune,
                       "'tune' takes lists of candidate values, as in tune: {k: [1, 3, 5]}.");
    }
    diagnostics_.check_keys(*tune, list_names(), "a parameter of " + owner_name_);
    Fields tuned;
    double candidate_count = 1;
    for (const Parameter& parameter : parameters_) {
      const Node* node = tune->find(parameter.name);
      if (node == nullptr) continue;
      if (arguments_.find(parameter.name) != nullptr) {
        diagnostics_.add(*node,
                         fmt::format("'{}' is both set and tuned. Keep one.", parameter.name));
      }
      auto& [name, texts] = tuned.emplace_back(parameter.name, std::vector<std::string>());
      for (const ParameterValue& value : read_values(parameter, *node)) texts.push_back(value.text);
      candidate_count *= static_cast<double>(texts.size());
    }
    if (candidate_count > kMaxTuningCandidates) {
      diagnostics_.add(*tune,
                       fmt::format("'tune' has {} candidates, which exceeds the limit of {}.",
                                   candidate_count, kMaxTuningCandidates));
    }
    return tuned;
  }

  /// Returns one sweep for each parameter that has a value, or for each `zip`. Fills in the
  /// defaults.
  std::vector<Sweep> read_sweeps() {
    const Node original = arguments_;
    const auto is_specified = [&](std::string_view name) {
      const Node* tune = original.find("tune");
      return original.find(name) != nullptr || (tune != nullptr && tune->find(name) != nullptr);
    };
    std::vector<Sweep> sweeps;
    for (const Parameter& parameter : parameters_) {
      const std::string name(parameter.name);
      const bool is_excluded =
          !parameter.conflicts_with.empty() && is_specified(parameter.conflicts_with);
      if (is_specified(name) && is_excluded) {
        diagnostics_.add(
            arguments_, fmt::format("set '{}' or '{}', not both.", name, parameter.conflicts_with));
      } else if (!is_specified(name) && !is_excluded) {
        if (const auto text = format_default_value(parameter))
          arguments_.set(name, make_default_node(parameter, *text));
        if (parameter.is_required) {
          diagnostics_.add(arguments_, fmt::format("{} requires '{}': {}.", owner_name_, name,
                                                   describe_allowed_values(parameter)));
        }
      }
      if (Node* node = arguments_.find(name)) {
        std::vector<ParameterValue> values = read_values(parameter, *node);
        if (!values.empty()) sweeps.push_back({{name, std::move(values)}});
      }
    }
    if (const Node* zip = arguments_.find("zip")) merge_zipped_sweeps(*zip, sweeps);
    return sweeps;
  }

 private:
  std::vector<ParameterValue> read_values(const Parameter& parameter, const Node& node) {
    const bool is_sweep = parameter.type != Parameter::Type::kNames && !node.items.empty();
    std::vector<ParameterValue> values;
    for (const Node* item : is_sweep ? node.as_list() : std::vector{&node}) {
      if (auto value = check_value(parameter, *item, diagnostics_)) values.push_back(*value);
    }
    return values;
  }

  void merge_zipped_sweeps(const Node& zip, std::vector<Sweep>& sweeps) {
    Sweep zipped;
    std::set<std::size_t> lengths;
    std::vector<std::string> counts;
    for (const Node* name : zip.as_list()) {
      const Node* list = arguments_.find(name->text);
      if (list == nullptr || !list->is_list()) {
        diagnostics_.add(
            *name,
            fmt::format("'zip' names {}, which is not a list in this entry.{}", name->describe(),
                        list == nullptr ? format_suggestion(name->text, list_names()) : ""));
        continue;
      }
      lengths.insert(list->items.size());
      counts.push_back(fmt::format("'{}' has {}", name->text, list->items.size()));
      const auto found = std::ranges::find_if(
          sweeps, [&](const Sweep& sweep) { return sweep.front().first == name->text; });
      if (found == sweeps.end()) continue;
      if (found->front().second.size() == *lengths.rbegin()) zipped.push_back(found->front());
      sweeps.erase(found);
    }
    if (lengths.size() > 1) {
      diagnostics_.add(zip,
                       fmt::format("'zip' requires lists of equal length, but {}.", join(counts)));
    } else if (!zipped.empty()) {
      // The parameter that is declared first names the sweep and labels the axis of a figure.
      std::ranges::sort(zipped, {}, [this](const auto& item) {
        return std::ranges::find(parameters_, item.first, &Parameter::name);
      });
      sweeps.push_back(std::move(zipped));
    }
  }

  Node& arguments_;
  const std::vector<Parameter>& parameters_;
  const std::string& owner_name_;
  Diagnostics& diagnostics_;
};

/// Returns the Cartesian product of `specs` and the points of `sweep`.
std::vector<PluginSpec> apply_sweep(const std::vector<PluginSpec>& specs, const Sweep& sweep) {
  const std::size_t count = sweep.front().second.size();
  std::map<std::string, std::string> formatted_values;
  for (const auto& [name, values] : sweep) {
    std::vector<std::string> texts;
    std::ranges::transform(values, std::back_inserter(texts), &ParameterValue::text);
    formatted_values[name] = "[" + join_truncated(texts, 12) + "]";
  }
  std::vector<PluginSpec> result;
  for (const PluginSpec& spec : specs) {
    for (std::size_t i = 0; i < count; ++i) {
      PluginSpec& point = result.emplace_back(spec);
      if (count > 1) point.swept.push_back(sweep.front().first);
      for (const auto& [name, values] : sweep) {
        const ParameterValue& value = values[i];
        if (count > 1 && name != sweep.front().first)
          point.zipped[name] = formatted_values.at(name);
        point.settings.scalars[name] = value.text;
        if (value.fields) point.settings.maps[name] = *value.fields;
      }
    }
  }
  return result;
}

}  // namespace

void make_paths_absolute(Node& arguments, const std::vector<Parameter>& parameters,
                         const fs::path& base_directory) {
  for (const Parameter& parameter : parameters) {
    Node* value =
        parameter.type == Parameter::Type::kPath ? arguments.find(parameter.name) : nullptr;
    if (value != nullptr) make_absolute(*value, split(parameter.keywords, ' '), base_directory);
  }
  if (Node* tune = arguments.find("tune")) make_paths_absolute(*tune, parameters, base_directory);
}

void PluginSpec::add_host_setting(const std::string& key, const std::string& text, bool is_swept) {
  host_settings[key] = text;
  if (is_swept) swept.push_back(key);
}

std::vector<Settings> PluginSpec::list_candidates() const {
  std::vector<Settings> grid = {settings};
  for (const auto& [parameter, values] : tuned) {
    std::vector<Settings> extended;
    for (const Settings& partial : grid) {
      for (const std::string& value : values) extended.push_back(partial.with(parameter, value));
    }
    grid = std::move(extended);
  }
  return grid;
}

std::string PluginSpec::format_settings(std::string_view excluded_parameter) const {
  Settings displayed = settings;
  displayed.scalars.erase(std::string(excluded_parameter));
  displayed.scalars.insert(host_settings.begin(), host_settings.end());
  for (const auto& [parameter, values] : tuned) {
    displayed.scalars[parameter] = "tune(" + join(values, "|") + ")";
  }
  return displayed.to_string();
}

Key PluginSpec::compute_files_key() const {
  Key key;
  for (const Parameter& parameter : plugin->parameters) {
    if (parameter.type != Parameter::Type::kPath) continue;
    const std::string parameter_name(parameter.name);
    Fields paths =
        settings.maps.contains(parameter_name) ? settings.maps.at(parameter_name) : Fields();
    if (paths.empty() && settings.has(parameter))
      paths = {{parameter_name, {settings.scalars.at(parameter_name)}}};
    std::ranges::copy_if(tuned, std::back_inserter(paths),
                         [&](const auto& list) { return list.first == parameter_name; });
    for (const auto& [field, texts] : paths) {
      for (const std::string& text : texts)
        key = key.with(hash_path(settings.base_directory / text));
    }
  }
  if (!plugin->list_referenced_files) return key;
  for (const Settings& candidate : list_candidates()) {
    for (const fs::path& file : plugin->list_referenced_files(candidate))
      key = key.with(hash_path(file));
  }
  return key;
}

Key PluginSpec::compute_key() const {
  return plugin->content_hash.with(format_settings(), compute_files_key());
}

std::vector<Node>& PluginSpecReader::normalize_entries(Node& section) {
  Node list{.type = Node::Type::kList, .line = section.line};
  const auto add_entry = [&](const Node& name, Node parameters) {
    if (!parameters.is_map() && !parameters.is_null()) {
      diagnostics_.add(parameters, fmt::format("the parameters of '{0}' must be a map, as in {0}: "
                                               "{{name: value}}, not {1}.",
                                               name.text, parameters.describe()));
    }
    if (!parameters.is_map()) parameters = {.type = Node::Type::kMap, .line = name.line};
    list.items.push_back({Node::Type::kMap, "", {std::move(parameters)}, {name}, name.line});
  };
  for (const Node* item : section.as_list()) {
    if (item->is_scalar()) {
      add_entry(*item, {});
    } else if (item->keys.size() == 1 || (item == &section && item->is_map())) {
      for (std::size_t i = 0; i < item->keys.size(); ++i) add_entry(item->keys[i], item->items[i]);
    } else if (item->keys.size() > 1) {
      diagnostics_.add(item->keys[1],
                       fmt::format("'{}' has the same indentation as '{}'. Indent it further if it "
                                   "is a parameter, or start a new entry with '-'.",
                                   item->keys[1].text, item->keys[0].text));
    } else if (item != &section) {
      diagnostics_.add(*item, fmt::format("an entry is a name, or a name with parameters, not {}.",
                                          item->describe()));
    }
  }
  section = std::move(list);
  return section.items;
}

const LoadedPlugin* PluginSpecReader::find_plugin(const Node& entry, Kind kind,
                                                  const std::vector<std::string>& extra_names) {
  try {
    if (const LoadedPlugin* plugin = registry_.find(kind, entry.keys[0].text)) return plugin;
    for (const Kind other_kind : kKinds) {
      if (!std::ranges::contains(registry_.list_names(other_kind), entry.keys[0].text)) continue;
      diagnostics_.add(
          entry, fmt::format("'{}' is a {}, not a {}. Move it to that section.", entry.keys[0].text,
                             get_kind_name(other_kind), get_kind_name(kind)));
      return nullptr;
    }
    std::vector<std::string> known = extra_names;
    std::ranges::copy(registry_.list_names(kind), std::back_inserter(known));
    known.emplace_back("and your own with --plugin-dir");
    diagnostics_.check_keys(
        entry, known, kind == Kind::kReader ? "a dataset or reader" : "a " + get_kind_name(kind));
  } catch (const InputError& error) {
    diagnostics_.add(entry, error.what());
  }
  return nullptr;
}

void PluginSpecReader::reserve(const Node& node, double count) {
  reserved_count_ += count;
  if (reserved_count_ <= kMaxSettings) return;
  diagnostics_.add(
      node,
      fmt::format("the sweeps expand to {} settings, which exceeds the limit of {} (10 values "
                  "in 'tune' or a filter count as 1 setting). Split the experiment.",
                  reserved_count_, kMaxSettings));
  diagnostics_.throw_if_any();
}

std::vector<PluginSpec> PluginSpecReader::expand(Node& entry, const LoadedPlugin* plugin,
                                                 const std::vector<Parameter>& parameters,
                                                 const std::vector<std::string>& extra_keys) {
  Node& arguments = entry.items[0];
  PluginSpec base_spec;
  base_spec.plugin = plugin;
  base_spec.name = base_spec.type = entry.keys[0].text;
  base_spec.location = diagnostics_.format_location(entry);
  base_spec.settings.base_directory = diagnostics_.file().parent_path();

  ParameterReader reader(arguments, parameters, base_spec.type, diagnostics_);
  std::vector<std::string> known = reader.list_names();
  known.append_range(extra_keys);
  known.insert(known.end(), {"as", "zip"});
  diagnostics_.check_keys(arguments, known, "a parameter of " + base_spec.type);
  if (const Node* as = arguments.find("as")) {
    if (const auto name = check_value(Text("as", ""), *as, diagnostics_))
      base_spec.name = name->text;
  }
  encode_literals(arguments, parameters);
  expand_ranges(arguments, parameters, diagnostics_);
  if (std::ranges::contains(extra_keys, "tune")) base_spec.tuned = reader.read_tuned();

  const std::vector<Sweep> sweeps = reader.read_sweeps();
  make_paths_absolute(arguments, parameters, base_spec.settings.base_directory);
  double count = 1;
  double weight = compute_setting_weight(base_spec);
  for (const Sweep& sweep : sweeps) {
    const std::vector<PluginSpec> sweep_points = apply_sweep({PluginSpec()}, sweep);
    count *= static_cast<double>(sweep_points.size());
    weight += std::ranges::max(sweep_points | std::views::transform(compute_setting_weight)) - 1;
  }
  reserve(entry, count * weight);
  std::vector<PluginSpec> points = {base_spec};
  for (const Sweep& sweep : sweeps) points = apply_sweep(points, sweep);
  return points;
}

std::vector<PluginSpecPtr> PluginSpecReader::expand_all(
    Node& section, Kind kind, const std::vector<std::string>& extra_keys) {
  std::vector<PluginSpecPtr> specs;
  for (Node& entry : normalize_entries(section)) {
    const LoadedPlugin* plugin = find_plugin(entry, kind);
    if (plugin == nullptr) continue;
    for (PluginSpec& point : expand(entry, plugin, plugin->parameters, extra_keys)) {
      specs.push_back(std::make_shared<PluginSpec>(std::move(point)));
    }
  }
  return specs;
}

PluginSpec make_plugin_spec(const LoadedPlugin& plugin, const std::string& parameters) {
  Diagnostics diagnostics(std::string(plugin.name));
  Node entry = parse_yaml(fmt::format("{}: {{{}}}", plugin.name, parameters), diagnostics);
  Registry registry;
  const std::vector<PluginSpec> points =
      PluginSpecReader(registry, diagnostics).expand(entry, &plugin, plugin.parameters);
  diagnostics.throw_if_any();
  return points.front();
}

}  // namespace facelab
