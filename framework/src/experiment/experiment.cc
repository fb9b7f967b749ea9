#include "experiment/experiment.h"

#include <set>

#include "experiment/language.h"
#include "experiment/measure_reader.h"
#include "experiment/pipeline_reader.h"
#include "experiment/setting_weight.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

bool has_literal_sweep(const PluginSpecPtr& spec) {
  return std::ranges::any_of(spec->plugin->parameters, [&](const Parameter& parameter) {
    return parameter.is_literal && std::ranges::contains(spec->swept, parameter.name);
  });
}

/// Removes duplicate pipelines, keeping the first, if one of them comes from a sweep over a literal
/// parameter. Whether a range overlaps another entry depends on the types of its values, so an
/// overlap is not an error.
void merge_overlapping_sweeps(std::vector<Pipeline>& pipelines) {
  const auto is_swept = [](const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.list_dependencies(), has_literal_sweep);
  };
  if (std::ranges::none_of(pipelines, is_swept)) return;
  std::map<Key, std::size_t> indices;
  std::vector<Pipeline> merged;
  for (Pipeline& pipeline : pipelines) {
    Key key = pipeline.compute_preparation_key();
    for (const PluginSpecPtr& spec : pipeline.list_specs())
      key = key.with(spec->name, spec->compute_key());
    const auto [iterator, is_new] = indices.try_emplace(key, merged.size());
    if (is_new || !(is_swept(pipeline) || is_swept(merged[iterator->second])))
      merged.push_back(std::move(pipeline));
  }
  pipelines = std::move(merged);
}

/// Returns the parameters of a card's reader. Those that the card sets become optional and lose
/// their defaults.
std::vector<Parameter> get_card_parameters(const Card& card, const LoadedPlugin& reader) {
  std::vector<Parameter> parameters = language::get_dataset_parameters(reader.parameters);
  for (Parameter& parameter : parameters) {
    if (parameter.name == "path" || card.reader_parameters.find(parameter.name) != nullptr) {
      parameter.is_required = false;
      parameter.default_number.reset();
      parameter.default_text = "";
    }
  }
  return parameters;
}

/// Returns `settings`, an experiment's, completed by those of a card. The card's alignment settings
/// are dropped where the experiment's make them inapplicable.
Settings merge_card_settings(Settings settings, Settings card_settings) {
  using namespace language;
  std::vector<Parameter> dropped;
  if (settings.has(kEyes) && !settings.is(kEyes, "detect")) dropped = {kDetector};
  if (settings.is(kAlign, "none")) dropped = get_alignment_parameters();
  for (const Parameter& parameter : dropped)
    card_settings.scalars.erase(std::string(parameter.name));
  for (const auto& [key, text] : card_settings.scalars) {
    if (settings.scalars.emplace(key, text).second && card_settings.maps.contains(key))
      settings.maps[key] = card_settings.maps.at(key);
  }
  return settings;
}

class ExperimentReader {
 public:
  ExperimentReader(const fs::path& file, Registry& registry, const DataDirectory& data_directory)
      : diagnostics_(file), reader_(registry, diagnostics_), data_directory_(data_directory) {
    experiment_.file = file;
  }

  Experiment read() {
    Node& root = experiment_.resolved_tree = read_yaml(diagnostics_);
    if (!root.is_map()) {
      refuse("{}: an experiment is a map with 'datasets' and 'methods', but this file contains {}.",
             diagnostics_.format_location(root), root.is_scalar() ? "only text" : root.describe());
    }
    diagnostics_.check_keys(root,
                            {"seed", "datasets", "protocol", "noise", "preprocess", "methods",
                             "classifiers", "report", "provenance"},
                            "a section of an experiment");
    experiment_.has_explicit_protocol = root.find("protocol") != nullptr;
    if (const auto seed = check_value(language::kSeed, get_section("seed", "1"), diagnostics_)) {
      experiment_.seed = std::stoull(seed->text);
    }
    for (Node& entry : get_required_entries("datasets")) read_source(entry, experiment_.sources);
    get_section("protocol", "holdout");
    for (Node& entry : get_required_entries("protocol")) read_protocol(entry);
    experiment_.noises = read_noises(reader_, get_section("noise", "none"));
    const std::vector<Chain> chains = read_chains(reader_, get_section("preprocess", "none"));
    const std::vector<PluginSpecPtr> classifiers =
        read_classifiers(reader_, get_section("classifiers", "nearest-neighbor"));
    for (Node& entry : get_required_entries("methods")) {
      std::ranges::move(read_pipelines(reader_, entry, chains, classifiers),
                        std::back_inserter(experiment_.pipelines));
    }
    read_report();
    check_cell_count();
    diagnostics_.throw_if_any();
    merge_overlapping_sweeps(experiment_.pipelines);
    check_duplicates();
    return std::move(experiment_);
  }

 private:
  /// Returns the section `name`. If it is absent or empty, first sets it to `default_text`.
  Node& get_section(const std::string& name, const std::string& default_text) {
    Node* node = experiment_.resolved_tree.find(name);
    if (node != nullptr && !node->is_null() && (node->is_scalar() || !node->items.empty())) {
      return *node;
    }
    return experiment_.resolved_tree.set(
        name, default_text.empty() ? Node() : Node::scalar(default_text));
  }

  std::vector<Node>& get_required_entries(const std::string& name) {
    Node& node = get_section(name, "");
    if (node.is_null()) {
      diagnostics_.add(node, fmt::format("'{}' is required, with at least one entry.", name));
    }
    return reader_.normalize_entries(node);
  }

  void read_source(Node& entry, std::vector<DatasetSource>& sources) {
    const std::size_t first_index = sources.size();
    expand_source(entry, sources);
    try {
      for (DatasetSource& source : std::span(sources).subspan(first_index))
        resolve_source(source, reader_.registry());
    } catch (const InputError& error) {
      diagnostics_.add(entry, error.what());
    }
  }

  void expand_source(Node& entry, std::vector<DatasetSource>& sources) {
    const std::string name = entry.keys[0].text;
    if (!data_directory_.has_card(name) && !name.ends_with(".yaml")) {
      const LoadedPlugin* plugin =
          reader_.find_plugin(entry, Kind::kReader, data_directory_.list_card_names());
      if (plugin == nullptr) return;
      for (PluginSpec& point :
           reader_.expand(entry, plugin, language::get_dataset_parameters(plugin->parameters))) {
        sources.push_back({point, nullptr, point.settings});
      }
      return;
    }
    try {
      const fs::path card_path = fs::absolute(experiment_.file.parent_path() / name);
      const auto card = std::make_shared<const Card>(
          data_directory_.has_card(name) ? data_directory_.load_card(name) : read_card(card_path));
      const std::optional<fs::path> location = data_directory_.find_dataset(*card);
      if (!location && entry.items[0].find("path") == nullptr) {
        diagnostics_.add(entry, data_directory_.format_not_found_message(*card));
      }
      const DatasetSource card_source =
          make_card_source(*card, reader_.registry(), location.value_or(""));
      const LoadedPlugin* plugin = card_source.spec.plugin;
      for (PluginSpec& point : reader_.expand(entry, plugin, get_card_parameters(*card, *plugin))) {
        if (point.name == point.type) point.name = card->name;
        Settings settings = merge_card_settings(point.settings, card_source.settings);
        sources.push_back({std::move(point), card, std::move(settings)});
      }
      if (!data_directory_.has_card(name)) entry.keys[0].text = card_path.string();
    } catch (const InputError& error) {
      diagnostics_.add(entry, error.what());
    }
  }

  void read_protocol(Node& entry) {
    const Protocol* protocol = find_protocol(entry.keys[0].text);
    if (protocol == nullptr) {
      std::vector<std::string> names;
      std::ranges::transform(get_protocols(), std::back_inserter(names), &Protocol::name);
      diagnostics_.check_keys(entry, names, "a protocol");
      return;
    }
    const std::vector<std::string> extra_keys(protocol->accepts_training_dataset ? 1 : 0,
                                              std::string(kLearnOn.name));
    const std::vector<PluginSpec> points =
        reader_.expand(entry, nullptr, protocol->parameters, extra_keys);
    if (Node* learn_on = entry.items[0].find(kLearnOn.name)) {
      read_training_sources(*learn_on, points, *protocol);
    } else {
      for (const PluginSpec& point : points) experiment_.protocols.push_back({point, protocol});
    }
  }

  /// Several datasets form a sweep, in which `none` selects the protocol without `learn_on`.
  void read_training_sources(Node& learn_on, const std::vector<PluginSpec>& points,
                             const Protocol& protocol) {
    std::vector<DatasetSource>& training_sources = experiment_.training_sources;
    std::vector<std::optional<std::size_t>> source_indices;
    for (Node& entry : reader_.normalize_entries(learn_on)) {
      std::size_t next_index = training_sources.size();
      entry.keys[0].text == "none" ? void(source_indices.emplace_back())
                                   : read_source(entry, training_sources);
      while (next_index < training_sources.size()) source_indices.emplace_back(next_index++);
    }
    if (learn_on.items.empty())
      diagnostics_.add(learn_on, "'learn_on' requires a dataset, as in learn_on: yale.");
    reader_.reserve(learn_on,
                    sum_setting_weights(points) * static_cast<double>(source_indices.size()));
    for (const std::optional<std::size_t>& training_dataset : source_indices) {
      std::string name = "none";
      if (training_dataset) {
        const PluginSpec& source = training_sources[*training_dataset].spec;
        const bool is_plain = source.name != source.type || source.format_settings().empty();
        name =
            is_plain ? source.name : fmt::format("{}({})", source.name, source.format_settings());
      }
      for (PluginSpec point : points) {
        point.add_host_setting(std::string(kLearnOn.name), name, source_indices.size() > 1);
        experiment_.protocols.push_back({std::move(point), &protocol, training_dataset});
      }
    }
  }

  void read_report() {
    Node& section = get_section("report", "");
    Node entry{.line = section.line};
    entry.set("report", section);
    Node& normalized = reader_.normalize_entries(entry).front();
    const std::vector<PluginSpec> points =
        reader_.expand(normalized, nullptr, language::get_report_parameters());
    if (points.size() > 1) diagnostics_.add(section, "the report does not accept sweeps.");
    experiment_.report = points.front().settings;
    section = normalized.items[0];
    for (const Node* name : section.find(language::kMeasures.name)->as_list()) {
      const PluginSpecPtr spec = name->is_scalar() ? read_measure(reader_, *name) : nullptr;
      if (spec) experiment_.measures.push_back(spec);
    }
  }

  void check_cell_count() {
    const double cell_count =
        static_cast<double>(experiment_.sources.size() * experiment_.protocols.size()) *
        static_cast<double>(experiment_.noises.size() * experiment_.pipelines.size());
    if (cell_count > kMaxCells) {
      diagnostics_.add(
          experiment_.resolved_tree,
          fmt::format("the grid has {} cells, which exceeds the limit of {}. Split the experiment.",
                      cell_count, kMaxCells));
    }
  }

  /// Rejects duplicates, whose result rows would have identical key columns.
  void check_duplicates() const {
    std::set<Key> seen;
    std::vector<std::string> errors;
    const auto check_unique = [&](const PluginSpec& spec, const auto&... extra_keys) {
      if (seen.insert(Key().with(spec.name, spec.format_settings(), extra_keys...)).second) return;
      const std::string error = fmt::format(
          "{}: '{}' appears twice with the same settings ({}). Remove one, or name it with 'as'.",
          spec.location, spec.name, spec.format_settings());
      if (errors.size() < 50 && (errors.empty() || errors.back() != error)) errors.push_back(error);
    };
    for (const DatasetSource& source : experiment_.sources) check_unique(source.spec, "dataset");
    for (const ProtocolSpec& protocol : experiment_.protocols)
      check_unique(protocol.spec, "protocol");
    PluginSpec no_noise;
    no_noise.name = "none";
    no_noise.location = diagnostics_.format_location(*experiment_.resolved_tree.find("noise"));
    for (const Chain& noise : experiment_.noises) {
      check_unique(noise.empty() ? no_noise : *noise[0], format_chain_name(noise),
                   format_noise_settings(noise), get_noise_level(noise));
    }
    for (const Pipeline& pipeline : experiment_.pipelines) {
      const PluginSpecPtr& classifier = pipeline.classifier;
      check_unique(*pipeline.method, format_chain_name(pipeline.preprocess),
                   format_preprocess_settings(pipeline.preprocess),
                   classifier ? classifier->name : "",
                   classifier ? classifier->format_settings() : "");
    }
    if (!errors.empty()) throw InputError(join(errors, "\n"));
  }

  Diagnostics diagnostics_;
  PluginSpecReader reader_;
  const DataDirectory& data_directory_;
  Experiment experiment_;
};

}  // namespace

std::string get_experiment_name(const fs::path& file) {
  return file == "-" ? "experiment" : file.stem().string();
}

Experiment read_experiment(const fs::path& file, Registry& registry,
                           const DataDirectory& data_directory) {
  return ExperimentReader(file, registry, data_directory).read();
}

DatasetSource make_card_source(const Card& card, Registry& registry, const fs::path& location) {
  Diagnostics diagnostics(card.file);
  PluginSpecReader reader(registry, diagnostics);
  Node section{.line = card.reader_parameters.line};
  section.set(card.reader, card.reader_parameters);
  Node& entry = reader.normalize_entries(section).front();
  const LoadedPlugin* plugin = reader.find_plugin(entry, Kind::kReader);
  diagnostics.throw_if_any();
  std::vector<Parameter> parameters = language::get_dataset_parameters(plugin->parameters);
  for (Parameter& parameter : parameters) parameter.is_required &= parameter.name != "path";
  // The card's settings are merged with an experiment's, whose paths are relative to another
  // directory.
  make_paths_absolute(entry.items[0], parameters, card.file.parent_path());
  std::vector<PluginSpec> points = reader.expand(entry, plugin, parameters);
  if (points.size() > 1) diagnostics.add(entry, "a card's reader does not accept sweeps.");
  diagnostics.throw_if_any();
  PluginSpec& spec = points[0];
  spec.name = card.name;
  spec.settings.scalars.emplace("path", location.string());
  return {spec, std::make_shared<const Card>(card), spec.settings};
}

void resolve_source(DatasetSource& source, Registry& registry) {
  using namespace language;
  auto& scalars = source.settings.scalars;
  for (const std::string_view name :
       {kColor.name, kTemplate.name, kMultipleFaces.name, kNoFace.name}) {
    if (std::ranges::contains(source.spec.plugin->parameters, name, &Parameter::name))
      source.reader_only_settings.insert(scalars.extract(std::string(name)));
  }
  if (source.settings.is(kAlign, "none")) scalars.erase(std::string(kAlign.name));
  source.detector = make_detector_spec(source.settings, registry);
}

PluginSpecPtr make_detector_spec(const Settings& settings, Registry& registry) {
  if (!settings.is(language::kEyes, "detect")) {
    if (settings.has(language::kDetector)) refuse("'detector' requires 'eyes: detect'.");
    return nullptr;
  }
  const bool needs_five_landmarks = settings.is(language::kTemplate, "arcface");
  const std::string name =
      settings.find(language::kDetector)
          .value_or(std::string(needs_five_landmarks ? language::kDefaultArcfaceDetector
                                                     : language::kDefaultDetector));
  const LoadedPlugin* plugin = registry.find(Kind::kDetector, name);
  if (plugin == nullptr)
    refuse("there is no detector '{}'.{} To load your own, pass its directory with --plugin-dir.",
           name, format_suggestion(name, registry.list_names(Kind::kDetector)));
  if (needs_five_landmarks && !std::get<EyeDetector>(plugin->role).find_faces) {
    refuse(
        "'template: arcface' requires five landmarks, but the detector '{}' finds only the eyes. "
        "Use 'detector: {}', or 'template: eyes'.",
        name, language::kDefaultArcfaceDetector);
  }
  return std::make_shared<PluginSpec>(make_plugin_spec(*plugin));
}

}  // namespace facelab
