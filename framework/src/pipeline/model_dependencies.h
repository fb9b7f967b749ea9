#pragma once

#include "experiment/registry/registry.h"

namespace facelab {

/// Those known at load time, and the data files that the plugin has read since.
Dependencies get_dependencies(const LoadedPlugin& plugin);

/// One plugin of a saved model: its dependencies at training, and the plugin as loaded now.
struct ModelPlugin {
  Dependencies saved;
  const LoadedPlugin* loaded = nullptr;
};

/// Refuses a changed data file. Changed code is no error by itself, as it may give equal values.
void check_model_data_files(const std::vector<ModelPlugin>& plugins);

/// For messages: each source file and version that differs from training.
std::vector<std::string> list_code_changes(const std::vector<ModelPlugin>& plugins);

}  // namespace facelab
