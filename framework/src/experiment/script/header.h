#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace facelab {

/// The comment that marks a script as a plugin, as in `# facelab method: mmc`. It is parsed as
/// text, so a script is executed only when it is requested by name.
struct ScriptHeader {
  std::string kind;
  std::string name;
};

bool has_script_suffix(const std::filesystem::path& file);

/// Returns nullopt if the first 4096 bytes of `file` contain no header line.
std::optional<ScriptHeader> read_script_header(const std::filesystem::path& file);

}  // namespace facelab
