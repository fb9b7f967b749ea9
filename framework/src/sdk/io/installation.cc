#include "sdk/io/installation.h"

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

namespace facelab {

std::filesystem::path get_sdk_library_path() {
  return std::filesystem::canonical(boost::dll::this_line_location().string());
}

std::filesystem::path get_installation_root() {
  return get_sdk_library_path().parent_path().parent_path().parent_path();
}

std::filesystem::path get_executable_path() { return boost::dll::program_location().string(); }

void* load_module_function(const std::string& module, const std::string& name) {
  const std::filesystem::path file =
      get_sdk_library_path().parent_path() / "modules" / (module + ".so");
  // Modules are linked with -z nodelete, so they outlive this handle.
  const boost::dll::shared_library library(file.string(), boost::dll::load_mode::rtld_now);
  return reinterpret_cast<void*>(&library.get<void()>(name));
}

}  // namespace facelab
