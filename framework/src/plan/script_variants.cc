#include "plan/script_variants.h"

#include <set>

#include "experiment/script/header.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Any setting may select a file, as `layer: 2` does. Numeric settings are hashed only with
/// `includes_numbers`; see add_script_variants().
Key compute_variant_key(const PluginSpec& spec, bool includes_numbers) {
  Key key = spec.plugin->content_hash;
  const auto add_setting = [&](const std::string& name, const std::string& text) {
    if (includes_numbers || !parse_number(text)) key = key.with(name, text);
  };
  for (const auto& [name, text] : spec.settings.scalars) add_setting(name, text);
  for (const auto& [name, texts] : spec.tuned) {
    for (const std::string& text : texts) add_setting(name, text);
  }
  return key;
}

}  // namespace

void add_script_variants(const Experiment& experiment, Manifest& manifest) {
  // Each variant costs one recomputed result, so a long numeric sweep is a single variant.
  constexpr std::size_t kMaxNumericVariants = 16;
  std::vector<std::pair<const PluginSpec*, IndexList*>> uses;
  std::map<Key, std::set<Key>> numeric_variants;
  const auto add_chain = [&](const Chain& chain, IndexList& indices) {
    for (const PluginSpecPtr& spec : chain) {
      const auto* noise = spec->find_role<Noise>();
      if (!has_script_suffix(spec->plugin->file)) continue;
      if (noise != nullptr && noise->harmless(spec->settings)) continue;
      uses.emplace_back(spec.get(), &indices);
      numeric_variants[compute_variant_key(*spec, false)].insert(compute_variant_key(*spec, true));
    }
  };
  for (std::size_t i = 0; i < manifest.noises.size(); ++i)
    add_chain(experiment.noises[i], manifest.noises[i].scripts);
  for (std::size_t i = 0; i < manifest.pipelines.size(); ++i)
    add_chain(experiment.pipelines[i].list_dependencies(), manifest.pipelines[i].scripts);

  std::map<Key, std::uint32_t> variant_indices;
  for (const auto& [spec, indices] : uses) {
    const bool includes_numbers =
        numeric_variants[compute_variant_key(*spec, false)].size() <= kMaxNumericVariants;
    const auto [found, is_new] = variant_indices.emplace(
        compute_variant_key(*spec, includes_numbers), manifest.scripts.size());
    if (is_new) manifest.scripts.push_back({spec->type, spec->plugin->content_hash, found->first});
    indices->push_back(found->second);
  }
}

}  // namespace facelab
