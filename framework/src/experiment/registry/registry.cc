#include "experiment/registry/registry.h"

#include <fmt/format.h>

#include "common/support/console.h"
#include "experiment/script/header.h"
#include "facelab/files.h"
#include "facelab/text.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_plugin_files(const fs::path& directory) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (entry.path().extension() == ".so" || has_script_suffix(entry))
      files.push_back(entry.path());
  }
  if (error)
    refuse("{}: cannot list the plugin directory: {}", directory.string(), error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::string get_kind_name(Kind kind) {
  constexpr std::array kNames = {"method", "classifier", "noise",  "preprocessor",
                                 "reader", "detector",   "measure"};
  return kNames.at(std::to_underlying(kind));
}

Kind parse_kind(const std::string& name) {
  std::vector<std::string> names;
  for (const Kind kind : kKinds) {
    if (names.emplace_back(get_kind_name(kind)) == name) return kind;
  }
  refuse("'{}' is not a kind of plugin.{} The kinds are: {}.", name, format_suggestion(name, names),
         join(names));
}

Registry::Registry(const std::vector<fs::path>& directories) {
  for (const Kind kind : kKinds) {
    std::error_code ignored_error;
    for (const fs::path& file : fs::directory_iterator(
             get_sdk_library_path().parent_path() / "plugins" / get_kind_name(kind),
             ignored_error)) {
      const std::string name = file.stem().string();
      if (file.extension() == ".so") files_[{kind, name}] = file;
      // An optional plugin that was not built installs a file with instructions for enabling it.
      // That file remains when the plugin is added later.
      if (file.extension() == ".absent" && !fs::exists(fs::path(file).replace_extension(".so")))
        load_errors_[name] = trim(read_file(file));
    }
  }
  for (const fs::path& directory : directories) {
    for (const fs::path& file : list_plugin_files(directory))
      has_script_suffix(file) ? add_script(file) : add_library(file);
  }
}

bool Registry::register_file(const Id& id, const fs::path& file) {
  const std::optional<fs::path> conflict = find_conflicting_file(id.first, id.second, file);
  if (conflict) {
    name_conflicts_[id] =
        fmt::format("{}: the {} name '{}' is taken by {}. Rename the plugin.", file.string(),
                    get_kind_name(id.first), id.second, conflict->string());
    warn(name_conflicts_[id]);
  } else {
    files_[id] = file;
  }
  return !conflict;
}

void Registry::add_script(const fs::path& file) {
  const std::optional<ScriptHeader> header = read_script_header(file);
  if (!header) {
    load_errors_.emplace(
        file.stem().string(),
        fmt::format(
            "{} is not marked as a plugin. Start it with a comment like 'facelab method: {}'.",
            file.string(), file.stem().string()));
    return;
  }
  try {
    check_plugin_name(header->name);
    register_file({parse_kind(header->kind), header->name}, file);
  } catch (const InputError& error) {
    warn(load_errors_[header->name] = fmt::format("{}: {}", file.string(), error.what()));
  }
}

void Registry::add_library(const fs::path& file) {
  try {
    LoadedPlugin plugin = load_plugin(file);
    if (const Id id(plugin.kind(), plugin.name); register_file(id, file))
      loaded_.emplace(id, std::move(plugin));
  } catch (const InputError& error) {
    const std::string stem = file.stem().string();
    load_errors_[stem] = error.what();
    if (stem.starts_with("lib")) load_errors_[stem.substr(3)] = error.what();
    warn(error.what());
  }
}

std::optional<fs::path> Registry::find_conflicting_file(Kind kind, std::string_view name,
                                                        const fs::path& file) const {
  const auto found = files_.find(Id(kind, name));
  if (found == files_.end() || fs::equivalent(found->second, file)) return std::nullopt;
  return found->second;
}

const LoadedPlugin* Registry::find(Kind kind, const std::string& name) {
  const Id id(kind, name);
  if (name_conflicts_.contains(id)) throw InputError(name_conflicts_.at(id));
  if (!files_.contains(id)) {
    if (load_errors_.contains(name)) throw InputError(load_errors_.at(name));
    return nullptr;
  }
  if (!loaded_.contains(id)) loaded_.emplace(id, load_plugin(files_.at(id)));
  return &loaded_.at(id);
}

std::vector<std::string> Registry::list_names(Kind kind) const {
  std::vector<std::string> result;
  for (const auto& [id, file] : files_) {
    if (id.first == kind) result.push_back(id.second);
  }
  return result;
}

}  // namespace facelab
