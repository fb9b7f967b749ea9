#include "pipeline/model_dependencies.h"

#include "facelab/text.h"

namespace facelab {

Dependencies get_dependencies(const LoadedPlugin& plugin) {
  Dependencies dependencies = plugin.dependencies;
  for (const auto& [path, hash] : get_data_files(plugin.content_hash)) {
    // A module that is imported dynamically is observed as a data file.
    (path.ends_with(".py") ? dependencies.sources : dependencies.data_files)[path] = hash;
  }
  return dependencies;
}

void check_model_data_files(const std::vector<ModelPlugin>& plugins) {
  for (const auto& [saved, loaded] : plugins) {
    const auto changed = find_changed_files(saved.data_files, get_dependencies(*loaded).data_files);
    if (changed.empty()) continue;
    refuse(
        "the model's {} '{}' reads {}, which has changed since training. Restore it, or train the "
        "model again.",
        get_kind_name(loaded->kind()), loaded->name, join_truncated(changed));
  }
}

std::vector<std::string> list_code_changes(const std::vector<ModelPlugin>& plugins) {
  std::vector<std::string> changes;
  for (const auto& [saved, loaded] : plugins) {
    if (is_bundled(*loaded) || saved.sources.empty()) continue;
    const Dependencies current = get_dependencies(*loaded);
    for (const std::string& path : find_changed_files(saved.sources, current.sources))
      changes.push_back(fmt::format("{} of '{}' has changed", path, loaded->name));
    for (const std::string& version : saved.versions) {
      if (!std::ranges::contains(current.versions, version))
        changes.push_back(fmt::format("'{}' no longer uses {}", loaded->name, version));
    }
  }
  return changes;
}

}  // namespace facelab
