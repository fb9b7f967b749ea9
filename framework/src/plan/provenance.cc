#include "plan/provenance.h"

#include "data/samples/byte_products.h"
#include "experiment/script/header.h"

namespace facelab {
namespace {

/// Returns all plugins that `experiment` uses, keyed by kind and name.
auto collect_plugins(const Experiment& experiment) {
  std::map<std::pair<Kind, std::string_view>, const LoadedPlugin*> plugins;
  const auto add_plugin = [&](const PluginSpec& spec) {
    plugins[{spec.plugin->kind(), spec.plugin->name}] = spec.plugin;
  };
  const auto add_chain = [&](const Chain& chain) {
    for (const PluginSpecPtr& spec : chain) add_plugin(*spec);
  };
  for (const std::vector<DatasetSource>* sources :
       {&experiment.sources, &experiment.training_sources}) {
    for (const DatasetSource& source : *sources) {
      add_plugin(source.spec);
      if (source.detector) add_plugin(*source.detector);
    }
  }
  std::ranges::for_each(experiment.noises, add_chain);
  for (const Pipeline& pipeline : experiment.pipelines) add_chain(pipeline.list_dependencies());
  add_chain(experiment.measures);
  return plugins;
}

Node describe_script(const LoadedPlugin& plugin) {
  Node script;
  script.set("name", Node::scalar(std::string(plugin.name)));
  script.set("kind", Node::scalar(get_kind_name(plugin.kind())));
  Node& hashes = script.set("hashes", {.type = Node::Type::kMap});
  for (const auto& [path, hash] : plugin.dependencies.sources)
    hashes.set(path, Node::scalar(hash.hex()));
  Node& versions = script.set("versions", {.type = Node::Type::kList});
  for (const std::string& version : plugin.dependencies.versions)
    versions.items.push_back(Node::scalar(version));
  return script;
}

void describe_plugins(const Experiment& experiment, Node& provenance) {
  Node scripts{.type = Node::Type::kList};
  Node weights;
  for (const auto& [id, plugin] : collect_plugins(experiment)) {
    if (has_script_suffix(plugin->file)) scripts.items.push_back(describe_script(*plugin));
    for (const auto& [path, hash] : plugin->dependencies.data_files)
      weights.set(path, Node::scalar(hash.hex()));
  }
  if (!scripts.items.empty()) provenance.set("scripts", std::move(scripts));
  if (!weights.items.empty()) provenance.set("weights", std::move(weights));
}

}  // namespace

void check_fingerprints(const Experiment& experiment, const Manifest& manifest) {
  const Node* provenance = experiment.resolved_tree.find("provenance");
  const Node* recorded = provenance != nullptr ? provenance->find("datasets") : nullptr;
  if (recorded == nullptr) return;
  for (const DatasetInfo& dataset : manifest.datasets) {
    std::vector<const Node*> fingerprints;
    for (const Node& item : recorded->items) {
      const Node* name = item.find("name");
      const Node* fingerprint = item.find("fingerprint");
      if (name != nullptr && fingerprint != nullptr && name->text == dataset.label.name) {
        fingerprints.push_back(fingerprint);
      }
    }
    if (fingerprints.empty() ||
        std::ranges::contains(fingerprints, dataset.fingerprint, &Node::text)) {
      continue;
    }
    refuse(
        "{}:{}: '{}' is not the data that this run recorded: it now contains {}, with the "
        "fingerprint "
        "{}. To repeat the run, restore that data. To run on the data as it is, delete the section "
        "'provenance' from this file.",
        experiment.file.string(), fingerprints[0]->line, dataset.label.name, dataset.description,
        dataset.fingerprint);
  }
}

std::string format_run_yaml(const Experiment& experiment, const Manifest& manifest) {
  Node provenance;
  provenance.set("facelab", Node::scalar(FACELAB_VERSION));
  provenance.set("compiler", Node::scalar(__VERSION__));
  provenance.set("armadillo", Node::scalar(arma::arma_version::as_string()));
  provenance.set("blas", Node::scalar(manifest.blas));
  provenance.set("byte_kernel", Node::scalar(std::string(select_byte_kernel().name)));
  Node datasets{.type = Node::Type::kList};
  for (const DatasetInfo& info : manifest.datasets) {
    Node& dataset = datasets.items.emplace_back();
    dataset.set("name", Node::scalar(info.label.name));
    dataset.set("holds", Node::scalar(info.description));
    dataset.set("fingerprint", Node::scalar(info.fingerprint));
  }
  provenance.set("datasets", std::move(datasets));
  describe_plugins(experiment, provenance);
  Node root = experiment.resolved_tree;
  root.set("provenance", std::move(provenance));
  return to_yaml(root);
}

}  // namespace facelab
