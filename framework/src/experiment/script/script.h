#pragma once

#include "common/support/dependencies.h"
#include "experiment/script/batch_traits.h"
#include "facelab/plugin.h"

namespace facelab {

struct ScriptPlugin {
  Plugin plugin;
  /// A hash of the script, the local files that it uses, and the versions of its libraries.
  Key content_hash;
  Dependencies dependencies;
  std::optional<BatchTraits> batch_traits;
};

/// Executes the script to read its declarations, and returns a plugin whose functions call it.
/// Throws if the script has no header, fails to load, or lacks the function for its kind.
ScriptPlugin load_script(const std::filesystem::path& file);

/// Whether this process has loaded any script.
bool has_scripts();

/// Makes load_script() also start `count` idle interpreters, which a forked worker inherits. This
/// saves the worker the time to import libraries, about one second.
void set_prestarted_interpreter_count(std::size_t count);

/// Transfers the idle interpreters to the child process. The parent calls it after fork().
void disown_interpreters();

/// Terminates the idle interpreters, which are those that no model uses.
void stop_interpreters();

}  // namespace facelab
