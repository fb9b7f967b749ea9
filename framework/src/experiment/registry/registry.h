#pragma once

#include <array>
#include <map>

#include "common/support/dependencies.h"
#include "experiment/script/batch_traits.h"
#include "facelab/plugin.h"

namespace facelab {

/// The enumerators are in the order of the alternatives of Plugin::role.
enum class Kind { kMethod, kClassifier, kNoise, kPreprocessor, kReader, kDetector, kMeasure };
inline constexpr std::array kKinds = {Kind::kMethod,       Kind::kClassifier, Kind::kNoise,
                                      Kind::kPreprocessor, Kind::kReader,     Kind::kDetector,
                                      Kind::kMeasure};
std::string get_kind_name(Kind kind);

/// The inverse of get_kind_name(). Throws InputError if `name` is not a kind.
Kind parse_kind(const std::string& name);

struct LoadedPlugin : Plugin {
  std::filesystem::path file;
  Key content_hash;                           ///< A hash of the plugin's code and data files.
  Dependencies dependencies{};                ///< As known at load time; see also get_data_files().
  std::optional<BatchTraits> batch_traits{};  ///< Set for a script that declares any of them.

  Kind kind() const { return static_cast<Kind>(role.index()); }
};

/// Whether `plugin` is part of the installation.
bool is_bundled(const LoadedPlugin& plugin);

/// Whether a plugin of `kind` with this name would collide with a measure that the host computes.
bool is_host_measure(Kind kind, std::string_view name);

/// Throws InputError unless `name` is valid both in an experiment file and as a file name.
void check_plugin_name(std::string_view name);

/// Loads a shared library or a script, which is never unloaded. Throws InputError, with the file
/// and the cause, if it is not a valid plugin.
LoadedPlugin load_plugin(const std::filesystem::path& file);

/// The plugins available to a command. Bundled plugins (`<kind>/<name>.so` in the installation) and
/// scripts are loaded on first use. Shared libraries in the user's directories are loaded by the
/// constructor.
class Registry {
 public:
  /// Searches `directories` for plugins, and warns about each file that cannot be used.
  explicit Registry(const std::vector<std::filesystem::path>& directories = {});

  /// Returns the plugin, or null if there is none. Throws InputError if its file failed to load, or
  /// if two files define `name`.
  const LoadedPlugin* find(Kind kind, const std::string& name);
  std::vector<std::string> list_names(Kind kind) const;

  /// Returns the file other than `file` that already defines the plugin `name`, if any.
  std::optional<std::filesystem::path> find_conflicting_file(
      Kind kind, std::string_view name, const std::filesystem::path& file) const;

 private:
  using Id = std::pair<Kind, std::string>;

  void add_library(const std::filesystem::path& file);
  void add_script(const std::filesystem::path& file);

  /// Registers `file` under `id`. Warns and returns false if another file has that id.
  bool register_file(const Id& id, const std::filesystem::path& file);

  std::map<Id, std::filesystem::path> files_;
  std::map<Id, LoadedPlugin> loaded_;
  std::map<Id, std::string> name_conflicts_;        // Error messages for duplicate names.
  std::map<std::string, std::string> load_errors_;  // Error messages, by file stem.
};

}  // namespace facelab
