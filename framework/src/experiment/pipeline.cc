#include "experiment/pipeline.h"

#include <algorithm>

#include "experiment/language.h"

namespace facelab {

Chain Pipeline::list_specs() const {
  Chain specs = preprocess;
  specs.push_back(method);
  if (classifier) specs.push_back(classifier);
  return specs;
}

FusionRule Pipeline::get_fusion_rule() const {
  return method->settings.is(language::kFusionRule, "sum") ? FusionRule::kSum
                                                           : FusionRule::kCascade;
}

std::string Pipeline::get_member_name(std::size_t index) const {
  const auto get_name = [](const Pipeline& member) { return member.method->name; };
  const std::string name = get_name(members[index]);
  return std::ranges::count(members, name, get_name) > 1 ? name + std::to_string(index + 1) : name;
}

Chain Pipeline::list_dependencies() const {
  Chain specs;
  for (const Pipeline& leaf : list_leaves()) {
    specs.append_range(leaf.list_specs());
    for (const Augmentation& augmentation : leaf.augment) specs.append_range(augmentation.noise);
    if (leaf.tuning_plugin) specs.push_back(leaf.tuning_plugin);
  }
  return specs;
}

bool Pipeline::is_tuned() const {
  return std::ranges::any_of(list_specs(),
                             [](const PluginSpecPtr& spec) { return !spec->tuned.empty(); });
}

Index Pipeline::count_copies() const {
  Index count = 0;
  for (const Augmentation& augmentation : augment) count += augmentation.copy_count;
  return count;
}

Key Pipeline::compute_preparation_key() const {
  Key key = compute_chain_key(preprocess);
  for (const auto& [noise, copy_count] : augment)
    key = key.with(compute_chain_key(noise), copy_count);
  return key;
}

Key Pipeline::compute_key() const {
  Key key = compute_preparation_key().with(method->compute_key(),
                                           classifier ? classifier->compute_key() : Key());
  if (tuning_plugin) key = key.with(tuning_plugin->compute_key());
  for (const Pipeline& member : members) key = key.with(member.compute_key());
  return key;
}

}  // namespace facelab
