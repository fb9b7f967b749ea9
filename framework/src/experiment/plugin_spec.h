#pragma once

#include <memory>

#include "experiment/registry/registry.h"
#include "experiment/yaml_tree.h"

namespace facelab {

/// The maximum total number of settings to which the sweeps of one file may expand.
inline constexpr double kMaxSettings = 100'000;

/// One entry of an experiment file, at one point of its sweeps.
struct PluginSpec {
  const LoadedPlugin* plugin = nullptr;  ///< Null for a protocol.
  std::string type;                      ///< The plugin or protocol name in the file.
  std::string name;                      ///< The value of `as`, or else `type`.
  std::string location;                  ///< The source location, as `file:line`.
  Settings settings;
  /// The names of the swept parameters. For a `zip`, only its first parameter is listed.
  std::vector<std::string> swept;
  /// Maps each other parameter of a `zip` to the formatted list of its values.
  std::map<std::string, std::string> zipped;
  Fields tuned;  ///< The candidate values of each parameter in `tune`.

  /// Settings from host keys such as `augment`. They appear in reports and are part of
  /// compute_key().
  std::map<std::string, std::string> host_settings;
  void add_host_setting(const std::string& key, const std::string& text, bool is_swept);

  template <class Role>
  const Role& role() const {
    return std::get<Role>(plugin->role);
  }

  /// Returns null if the plugin has another role.
  template <class Role>
  const Role* find_role() const {
    return std::get_if<Role>(&plugin->role);
  }

  /// Returns `settings` combined with each point of the `tune` grid.
  std::vector<Settings> list_candidates() const;
  /// Returns `name=value` pairs for a settings column. `excluded_parameter` is omitted, because it
  /// has its own column.
  std::string format_settings(std::string_view excluded_parameter = "") const;
  /// Returns a hash of the files and directories that the path parameters name, including tuned
  /// ones.
  Key compute_files_key() const;
  /// Returns a hash of everything that determines the plugin's output. `name` is not included.
  Key compute_key() const;
};

using PluginSpecPtr = std::shared_ptr<const PluginSpec>;

/// Expands the entries of one file into PluginSpec objects and records all errors. It also writes
/// the defaults into the YAML tree, which then specifies the experiment completely.
class PluginSpecReader {
 public:
  PluginSpecReader(Registry& registry, Diagnostics& diagnostics)
      : registry_(registry), diagnostics_(diagnostics) {}

  /// Normalizes `section` in place to a list of single-key maps, from a name to its parameters, and
  /// returns the items of that list.
  std::vector<Node>& normalize_entries(Node& section);

  /// Returns the plugin of `kind` that `entry` names. If there is none, records an error and
  /// returns null. The error message lists `extra_names` as allowed too.
  const LoadedPlugin* find_plugin(const Node& entry, Kind kind,
                                  const std::vector<std::string>& extra_names = {});

  /// Validates `entry` against `parameters` and returns one spec for each point of its sweeps.
  /// `extra_keys` are also allowed; the caller parses them, except for `tune`.
  std::vector<PluginSpec> expand(Node& entry, const LoadedPlugin* plugin,
                                 const std::vector<Parameter>& parameters,
                                 const std::vector<std::string>& extra_keys = {});

  /// Calls expand() on every entry of `section` and concatenates the results.
  std::vector<PluginSpecPtr> expand_all(Node& section, Kind kind,
                                        const std::vector<std::string>& extra_keys = {});

  /// Counts `count` settings toward kMaxSettings before they are allocated. Throws InputError,
  /// located at `node`, if the total exceeds the limit.
  void reserve(const Node& node, double count);

  Diagnostics& diagnostics() { return diagnostics_; }
  Registry& registry() { return registry_; }

 private:
  Registry& registry_;
  Diagnostics& diagnostics_;
  double reserved_count_ = 0;
};

/// Makes the values of the path `parameters` in the map `arguments` absolute. Relative paths are
/// resolved against `base_directory`.
void make_paths_absolute(Node& arguments, const std::vector<Parameter>& parameters,
                         const std::filesystem::path& base_directory);

/// Returns a spec for `plugin` from YAML `parameters` such as `dimensions: 5, drop: 1`. Throws
/// InputError if they are invalid.
PluginSpec make_plugin_spec(const LoadedPlugin& plugin, const std::string& parameters = "");

}  // namespace facelab
