#pragma once

#include <filesystem>
#include <string>

namespace facelab {

/// Returns the path of the SDK's shared library. The build tree has the layout of an installation,
/// and all other paths are derived from this one, so both are relocatable.
std::filesystem::path get_sdk_library_path();
/// Returns the installation prefix, which contains `bin` and `lib`.
std::filesystem::path get_installation_root();
std::filesystem::path get_executable_path();

/// Returns the address of the function `name` in `module`, one of the modules in
/// framework/src/sdk/modules. Each wraps a library that takes milliseconds to load, so it is loaded
/// on demand. It is never unloaded.
void* load_module_function(const std::string& module, const std::string& name);

}  // namespace facelab
