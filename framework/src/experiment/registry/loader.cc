#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>
#include <set>

#include "experiment/registry/registry.h"
#include "experiment/script/header.h"
#include "experiment/script/script.h"
#include "facelab/files.h"
#include "measures/measures.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

namespace dll = boost::dll;

constexpr const char* kDescriptorSymbol = "facelab_plugin";

const PluginDescriptor& open_library(const std::filesystem::path& file) {
  // The library is never unloaded, because its exceptions and models would outlive its code.
  const auto mode = static_cast<dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  dll::shared_library library;
  dll::fs::error_code error;
  library.load(std::filesystem::absolute(file).string(), error, mode);
  if (error) {
    const char* cause = dlerror();
    refuse("it cannot be loaded: {}", cause != nullptr ? cause : error.message());
  }
  if (!library.has(kDescriptorSymbol)) {
    refuse("it is not a plugin: it lacks the symbol {}, which FACELAB_PLUGIN() defines",
           kDescriptorSymbol);
  }
  return library.get<const PluginDescriptor>(kDescriptorSymbol);
}

void check_abi(const PluginDescriptor& descriptor) {
  constexpr PluginDescriptor kHostDescriptor = descriptor_for(nullptr);
  if (descriptor.abi != kHostDescriptor.abi) {
    refuse("it was built for ABI {}, and this facelab has ABI {}. Build it again", descriptor.abi,
           kHostDescriptor.abi);
  }
  if (descriptor.armadillo_major != kHostDescriptor.armadillo_major ||
      descriptor.matrix_size != kHostDescriptor.matrix_size ||
      descriptor.string_size != kHostDescriptor.string_size) {
    refuse(
        "it was built with another Armadillo ({}, here {}), standard library or layout. Build it "
        "again with facelab_add_plugin()",
        descriptor.armadillo_major, kHostDescriptor.armadillo_major);
  }
}

LoadedPlugin load_library_plugin(const std::filesystem::path& file) {
  const PluginDescriptor& descriptor = open_library(file);
  check_abi(descriptor);
  LoadedPlugin plugin{descriptor.describe(), file, hash_file(file)};
  plugin.dependencies.sources[file.filename()] = plugin.content_hash;
  for (const std::string& name : plugin.data_files) {
    const std::filesystem::path path = get_default_data_directory() / name;
    if (!std::filesystem::is_regular_file(path)) continue;
    const Key hash = plugin.dependencies.data_files[name] = hash_path(path);
    plugin.content_hash = plugin.content_hash.with(name, hash);
  }
  return plugin;
}

LoadedPlugin load_script_plugin(const std::filesystem::path& file) {
  if (const auto header = read_script_header(file)) parse_kind(header->kind);
  const auto [plugin, content_hash, dependencies, batch_traits] = load_script(file);
  return {plugin, file, content_hash, dependencies, batch_traits};
}

int count_role_functions(const Method& role) { return role.fit != nullptr ? 1 : 0; }
int count_role_functions(const Classifier& role) { return role.fit != nullptr ? 1 : 0; }
int count_role_functions(const Reader& role) { return role.read != nullptr ? 1 : 0; }
int count_role_functions(const Measure& role) { return role.compute != nullptr ? 1 : 0; }
int count_role_functions(const EyeDetector& role) {
  return int{role.find != nullptr} + int{role.find_faces != nullptr};
}
int count_role_functions(const Noise& role) {
  return int{role.corrupt != nullptr} + int{role.relabel != nullptr};
}
int count_role_functions(const Preprocessor& role) {
  return int{role.filter != nullptr} + int{role.rescale != nullptr} + int{role.learn != nullptr} +
         int{role.extract != nullptr};
}

void check_declarations(const Plugin& plugin) {
  check_plugin_name(plugin.name);
  if (std::visit([](const auto& role) { return count_role_functions(role); }, plugin.role) != 1) {
    refuse("its role must define exactly one main function");
  }
  std::set<std::string_view> names = {"as",       "zip",        "tune",      "then",
                                      "apply_to", "preprocess", "classifier"};
  for (const Parameter& parameter : plugin.parameters) {
    if (!names.insert(parameter.name).second) {
      refuse(
          "its parameter '{}' is declared twice, or is a reserved word of the experiment language",
          parameter.name);
    }
  }
  if (const auto* measure = std::get_if<Measure>(&plugin.role)) {
    if (!plugin.parameters.empty()) refuse("a measure takes no parameters");
    if (!(measure->minimum < measure->maximum))
      refuse("its range [{}, {}] is empty", measure->minimum, measure->maximum);
  }
  std::string_view role_parameter;
  if (const auto* method = std::get_if<Method>(&plugin.role)) role_parameter = method->nested;
  if (const auto* noise = std::get_if<Noise>(&plugin.role)) role_parameter = noise->level;
  if (!role_parameter.empty() && !names.contains(role_parameter)) {
    refuse("its role names '{}', which is not among its parameters", role_parameter);
  }
}

}  // namespace

bool is_host_measure(Kind kind, std::string_view name) {
  return kind == Kind::kMeasure && std::ranges::contains(MeasureSet().list_names(), name);
}

void check_plugin_name(std::string_view name) {
  if (name.empty() || name.starts_with('-') ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos) {
    refuse("a plugin's name must consist of lowercase letters, digits, - and _, not '{}'", name);
  }
}

bool is_bundled(const LoadedPlugin& plugin) {
  return plugin.file.parent_path().parent_path() ==
         get_sdk_library_path().parent_path() / "plugins";
}

LoadedPlugin load_plugin(const std::filesystem::path& file) {
  try {
    LoadedPlugin plugin =
        has_script_suffix(file) ? load_script_plugin(file) : load_library_plugin(file);
    check_declarations(plugin);
    if (is_host_measure(plugin.kind(), plugin.name))
      refuse("'{}' is a built-in measure. Rename the plugin", plugin.name);
    return plugin;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    const bool names_file = cause.contains(file.filename().string() + ":");
    refuse("{}{}.", names_file ? "" : file.string() + ": ", cause);
  }
}

}  // namespace facelab
