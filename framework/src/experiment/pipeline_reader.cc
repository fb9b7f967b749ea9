#include "experiment/pipeline_reader.h"

#include "experiment/fusion_reader.h"
#include "experiment/language.h"
#include "experiment/measure_reader.h"
#include "experiment/setting_weight.h"
#include "experiment/values.h"
#include "facelab/text.h"

namespace facelab {
namespace {

bool is_none(const Node& entry) { return entry.keys[0].text == "none"; }

/// Returns the Cartesian product: each of `lists` with each of `items` appended.
template <class Item>
std::vector<std::vector<Item>> append_each(PluginSpecReader& reader, const Node& node,
                                           const std::vector<std::vector<Item>>& lists,
                                           const std::vector<Item>& items) {
  reader.reserve(node, static_cast<double>(lists.size()) * (static_cast<double>(items.size()) - 1));
  std::vector<std::vector<Item>> product;
  for (const std::vector<Item>& list : lists) {
    for (const Item& item : items) product.emplace_back(list).push_back(item);
  }
  return product;
}

/// Reads a list of entries that apply in sequence, expanding each with `read_points`. A list of
/// such lists is a sweep.
template <class Item, class ReadPoints>
std::vector<std::vector<Item>> read_lists(PluginSpecReader& reader, Node& section,
                                          const ReadPoints& read_points) {
  std::vector<std::vector<Item>> lists;
  if (std::ranges::any_of(section.items, &Node::is_list)) {
    for (Node& item : section.items)
      std::ranges::move(read_lists<Item>(reader, item, read_points), std::back_inserter(lists));
    return lists;
  }
  if (std::erase_if(reader.normalize_entries(section), is_none) > 0 && !section.items.empty()) {
    reader.diagnostics().add(
        section,
        "a list of steps is one chain, so 'none' has no effect in it. To compare "
        "chains, write [[none], [standardize]].");
  }
  lists.resize(1);
  for (Node& entry : section.items) {
    const std::vector<Item> points = read_points(entry);
    if (!points.empty()) lists = append_each(reader, entry, lists, points);
  }
  return lists;
}

std::vector<Chain> read_noise_section(PluginSpecReader& reader, Node& section,
                                      const std::string& inherited_target);

/// A noise in `then` applies to the same samples as its predecessor, `inherited_target`, unless it
/// sets `apply_to`.
std::vector<Chain> read_noise(PluginSpecReader& reader, Node& entry, const LoadedPlugin& plugin,
                              const std::string& inherited_target,
                              std::vector<Parameter> parameters = {}) {
  const bool corrupts_labels = std::get<Noise>(plugin.role).relabel != nullptr;
  const bool inherits_target =
      !inherited_target.empty() && !corrupts_labels && entry.items[0].find("apply_to") == nullptr;
  parameters.insert(parameters.begin(), plugin.parameters.begin(), plugin.parameters.end());
  if (corrupts_labels) {
    parameters.push_back(language::kApplyTo.among("train").by_default("train"));
  } else if (!inherits_target) {
    parameters.push_back(language::kApplyTo.by_default("test"));
  }
  std::map<std::string, std::vector<Chain>> tails;  // Keyed by this noise's `apply_to`.
  std::vector<Chain> chains;
  for (PluginSpec& point : reader.expand(entry, &plugin, parameters, {"then"})) {
    if (inherits_target) point.settings.scalars["apply_to"] = inherited_target;
    const std::string target = point.settings.find(language::kApplyTo).value_or("test");
    if (!tails.contains(target)) {
      Node* then = entry.items[0].find("then");
      tails[target] = then != nullptr
                          ? read_noise_section(reader, *then, corrupts_labels ? "" : target)
                          : std::vector<Chain>(1);
    }
    reader.reserve(entry, static_cast<double>(tails[target].size()) - 1);
    const PluginSpecPtr head = std::make_shared<PluginSpec>(std::move(point));
    for (Chain chain : tails[target]) {
      chain.insert(chain.begin(), head);
      chains.push_back(std::move(chain));
    }
  }
  return chains;
}

std::vector<Chain> read_noise_section(PluginSpecReader& reader, Node& section,
                                      const std::string& inherited_target) {
  std::vector<Chain> chains;
  for (Node& entry : reader.normalize_entries(section)) {
    if (is_none(entry)) {
      reader.diagnostics().check_keys(entry.items[0], {}, "a parameter of none");
      chains.emplace_back();
    } else if (const LoadedPlugin* plugin = reader.find_plugin(entry, Kind::kNoise, {"none"})) {
      std::ranges::move(read_noise(reader, entry, *plugin, inherited_target),
                        std::back_inserter(chains));
    }
  }
  return chains;
}

std::vector<PluginSpecPtr> read_step(PluginSpecReader& reader, Node& entry) {
  const auto is_registered_as = [&](Kind kind) {
    return std::ranges::contains(reader.registry().list_names(kind), entry.keys[0].text);
  };
  const Kind kind = !is_registered_as(Kind::kPreprocessor) && is_registered_as(Kind::kMethod)
                        ? Kind::kMethod
                        : Kind::kPreprocessor;
  const LoadedPlugin* plugin = reader.find_plugin(entry, kind, {"none"});
  if (plugin == nullptr) return {};
  if (kind == Kind::kMethod && std::get<Method>(plugin->role).output != Method::Output::kFeatures) {
    reader.diagnostics().add(
        entry, fmt::format("{} does not output features, so it cannot be a preprocessing step.",
                           plugin->name));
  }
  std::vector<PluginSpecPtr> points;
  for (PluginSpec& point : reader.expand(entry, plugin, plugin->parameters, {"tune"})) {
    points.push_back(std::make_shared<PluginSpec>(std::move(point)));
  }
  return points;
}

std::vector<Augmentation> read_augmentation(PluginSpecReader& reader, Node& entry) {
  const LoadedPlugin* plugin = reader.find_plugin(entry, Kind::kNoise, {"none"});
  if (plugin == nullptr) return {};
  std::vector<Augmentation> points;
  for (Chain& noise : read_noise(reader, entry, *plugin, "train", {language::kAugmentCopies})) {
    for (const PluginSpecPtr& step : noise) {
      if (step->role<Noise>().relabel == nullptr && step->settings.is(language::kApplyTo, "train"))
        continue;
      reader.diagnostics().add(entry,
                               "'augment' corrupts copies of the training samples, so it accepts "
                               "neither 'apply_to' nor label noise.");
    }
    const Index copy_count = noise[0]->settings.find(language::kAugmentCopies).value_or(0);
    points.push_back({std::move(noise), copy_count});
  }
  return points;
}

/// Adds settings such as `augment=salt-pepper augment.copies=3` to `method`. The key of a second
/// augmentation is `augment2`.
void record_augmentations(const std::vector<Augmentation>& augment, PluginSpec& method) {
  for (std::size_t i = 0; i < augment.size(); ++i) {
    const std::string key = i == 0 ? "augment" : fmt::format("augment{}", i + 1);
    method.add_host_setting(key, format_chain_name(augment[i].noise), false);
    for (const PluginSpecPtr& step : augment[i].noise) {
      for (const auto& [name, text] : step->settings.scalars) {
        if (name == language::kApplyTo.name) continue;
        method.add_host_setting(
            fmt::format("{}.{}{}", key, get_parameter_prefix(step, augment[i].noise), name), text,
            std::ranges::contains(step->swept, name));
      }
    }
  }
}

/// Returns the value of the host's `key` in `entry`, or null. A plugin parameter with the same name
/// takes precedence, since the plugin may predate the key.
Node* find_host_key(Node& entry, const LoadedPlugin& plugin, std::string_view key) {
  return std::ranges::contains(plugin.parameters, key, &Parameter::name) ? nullptr
                                                                         : entry.items[0].find(key);
}

/// Returns each of `pipelines` with each measure of `tune_by`.
std::vector<Pipeline> add_tuning_measures(PluginSpecReader& reader, const Node& tune_by,
                                          const std::vector<Pipeline>& pipelines) {
  const auto names = tune_by.items.empty() ? std::vector{&tune_by} : tune_by.as_list();
  reader.reserve(tune_by, static_cast<double>(pipelines.size() * (names.size() - 1)));
  std::vector<PluginSpecPtr> plugins;
  for (const Node* name : names) {
    if (!plugins.emplace_back(read_measure(reader, *name)) &&
        is_host_measure(Kind::kMeasure, name->text) &&
        define_measure(name->text, nullptr).is_test_only) {
      reader.diagnostics().add(
          *name, fmt::format("'tune_by' cannot be '{}', which validation folds do not measure.",
                             name->text));
    }
  }
  std::vector<Pipeline> result;
  for (const Pipeline& pipeline : pipelines) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string& name = names[i]->text;
      PluginSpec method = *pipeline.method;
      method.add_host_setting(std::string(language::kTuneBy.name), name, names.size() > 1);
      Pipeline& variant = result.emplace_back(pipeline);
      variant.method = std::make_shared<PluginSpec>(std::move(method));
      if (name != "accuracy" && name != "error") variant.tuning_measure = name;
      variant.tuning_plugin = plugins[i];
    }
  }
  return result;
}

/// Returns a pipeline for each combination of the method's settings, augmentation, `tune_on` and
/// `tune_by`. Preprocessing and classifiers are not yet set.
std::vector<Pipeline> read_method_variants(PluginSpecReader& reader, Node& entry,
                                           const LoadedPlugin& plugin) {
  const std::vector<PluginSpec> points =
      reader.expand(entry, &plugin, plugin.parameters,
                    {"tune", "tune_on", "tune_by", "augment", "preprocess", "classifier"});
  std::vector<std::vector<Augmentation>> augments(1);
  if (Node* node = find_host_key(entry, plugin, "augment")) {
    augments = read_lists<Augmentation>(
        reader, *node, [&](Node& noise) { return read_augmentation(reader, noise); });
  }
  std::vector<std::string> tune_on_values = {""};
  if (const Node* node = find_host_key(entry, plugin, language::kTuneOn.name)) {
    tune_on_values.clear();
    for (const Node* item : node->items.empty() ? std::vector{node} : node->as_list()) {
      tune_on_values.push_back(check_value(language::kTuneOn, *item, reader.diagnostics())
                                   .value_or(ParameterValue())
                                   .text);
    }
  }
  reader.reserve(entry, sum_setting_weights(points) *
                            static_cast<double>(augments.size() * tune_on_values.size() - 1));
  std::vector<Pipeline> pipelines;
  for (const PluginSpec& point : points) {
    for (const std::vector<Augmentation>& augment : augments) {
      for (const std::string& tune_on : tune_on_values) {
        PluginSpec method = point;
        record_augmentations(augment, method);
        if (!tune_on.empty())
          method.add_host_setting("tune_on", tune_on, tune_on_values.size() > 1);
        pipelines.push_back({{},
                             std::make_shared<PluginSpec>(std::move(method)),
                             nullptr,
                             augment,
                             tune_on == "noisy"});
      }
    }
  }
  const Node* tune_by = find_host_key(entry, plugin, language::kTuneBy.name);
  return tune_by != nullptr ? add_tuning_measures(reader, *tune_by, pipelines) : pipelines;
}

/// The `tune` lists of the steps, the method and the classifier are searched as one grid.
void check_tuning_size(PluginSpecReader& reader, const Node& entry,
                       const std::vector<Pipeline>& pipelines) {
  constexpr double kMaxPipelineCandidates = 100'000;
  double shared_weight = 0;
  for (const Pipeline& pipeline : pipelines) {
    double candidate_count = 1;
    for (const PluginSpecPtr& spec : pipeline.list_specs()) {
      for (const auto& [name, values] : spec->tuned)
        candidate_count *= static_cast<double>(values.size());
      // Pipelines share their specs, but each has its own label and key, which list the values.
      if (&pipeline != pipelines.data()) shared_weight += (compute_setting_weight(*spec) - 1) / 10;
    }
    if (candidate_count > kMaxPipelineCandidates) {
      reader.diagnostics().add(
          entry, fmt::format("the 'tune' lists of the steps, the method and the classifier "
                             "multiply to {} candidates, which exceeds the limit of {}.",
                             candidate_count, kMaxPipelineCandidates));
      return;
    }
  }
  reader.reserve(entry, std::floor(shared_weight));
}

}  // namespace

std::vector<Chain> read_noises(PluginSpecReader& reader, Node& section) {
  return read_noise_section(reader, section, "");
}

std::vector<Chain> read_chains(PluginSpecReader& reader, Node& section) {
  return read_lists<PluginSpecPtr>(reader, section,
                                   [&](Node& entry) { return read_step(reader, entry); });
}

std::vector<PluginSpecPtr> read_classifiers(PluginSpecReader& reader, Node& section) {
  return reader.expand_all(section, Kind::kClassifier, {"tune"});
}

bool is_fusion_entry(PluginSpecReader& reader, const Node& entry) {
  const std::string_view name = get_fusion_plugin().name;
  return entry.keys[0].text == name &&
         !std::ranges::contains(reader.registry().list_names(Kind::kMethod), name);
}

std::vector<Pipeline> read_pipelines(PluginSpecReader& reader, Node& entry,
                                     std::vector<Chain> chains,
                                     std::vector<PluginSpecPtr> classifiers) {
  Diagnostics& diagnostics = reader.diagnostics();
  const bool is_fusion = is_fusion_entry(reader, entry);
  const LoadedPlugin* plugin =
      is_fusion ? &get_fusion_plugin()
                : reader.find_plugin(entry, Kind::kMethod, {std::string(get_fusion_plugin().name)});
  if (plugin == nullptr) return {};
  const auto& role = std::get<Method>(plugin->role);
  const std::vector<Pipeline> variants =
      is_fusion ? std::vector<Pipeline>() : read_method_variants(reader, entry, *plugin);
  if (Node* preprocess_node = entry.items[0].find("preprocess"))
    chains = read_chains(reader, *preprocess_node);
  Node* classifier_node = entry.items[0].find("classifier");
  if (role.output == Method::Output::kScores && !is_fusion) {
    classifiers = {nullptr};
    if (classifier_node != nullptr) {
      diagnostics.add(
          *classifier_node,
          fmt::format("{} outputs class scores, so it takes no classifier.", plugin->name));
    }
  } else if (classifier_node != nullptr) {
    classifiers = read_classifiers(reader, *classifier_node);
    if (classifier_node->items.empty()) diagnostics.add(*classifier_node, "'classifier' is empty.");
  }
  if (is_fusion) return read_fusions(reader, entry, chains, classifiers);

  const auto variant_count = static_cast<double>(variants.size());
  reader.reserve(entry, variant_count * static_cast<double>(chains.size() * classifiers.size()) -
                            variant_count);
  std::vector<Pipeline> pipelines;
  for (Pipeline pipeline : variants) {
    for (const Chain& chain : chains) {
      for (const PluginSpecPtr& classifier : classifiers) {
        pipeline.preprocess = chain;
        pipeline.classifier = classifier;
        pipelines.push_back(pipeline);
      }
    }
  }
  check_tuning_size(reader, entry, pipelines);
  for (const std::string_view key : {language::kTuneOn.name, language::kTuneBy.name}) {
    const Node* node = find_host_key(entry, *plugin, key);
    if (node == nullptr || role.propose != nullptr ||
        std::ranges::any_of(pipelines, &Pipeline::is_tuned))
      continue;
    diagnostics.add(
        *node,
        fmt::format("'{}' has no effect without 'tune', on the method, a step or the classifier.",
                    key));
  }
  return pipelines;
}

}  // namespace facelab
