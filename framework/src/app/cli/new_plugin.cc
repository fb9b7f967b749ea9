#include <boost/algorithm/string/replace.hpp>

#include "app/cli/common_options.h"
#include "common/support/atomic_file.h"
#include "common/support/process.h"
#include "facelab/files.h"
#include "facelab/text.h"
#include "sdk/io/installation.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

/// Returns the source file extension for a value of --language.
std::string get_source_extension(const std::string& language) {
  if (language == "c++" || language == "cpp") return ".cc";
  if (language == "python") return ".py";
  if (language == "matlab" || language == "octave") return ".m";
  refuse("--language must be c++, python or matlab, not '{}'.", language);
}

int execute_new_plugin_command(const Arguments& arguments) {
  const Kind kind = parse_kind(arguments.operands[0]);
  const std::string& name = arguments.operands[1];
  const std::string extension =
      get_source_extension(to_lowercase(arguments.get_string("language").value_or("c++")));
  const bool is_script = extension != ".cc";
  check_plugin_name(name);
  if (name == "none" || is_host_measure(kind, name) || Registry().find(kind, name) != nullptr) {
    refuse("there is already a {} named '{}'. Choose another name.", get_kind_name(kind), name);
  }
  if (fs::exists(name)) refuse("./{} already exists. Choose another name, or move it away.", name);
  const fs::path templates = get_installation_root() / "share/facelab/templates";
  if (!fs::exists(templates / (get_kind_name(kind) + extension)))
    refuse("{}.", kind == Kind::kDetector ? "a detector must be written in C++"
                                          : "a MATLAB plugin must be a method or a classifier");

  // A script's file name must be a valid function or module identifier.
  const std::string identifier =
      (std::isalpha(name[0]) != 0 ? "" : "plugin_") + boost::replace_all_copy(name, "-", "_");
  const std::string source = (is_script ? identifier : name) + extension;
  std::map<std::string, std::string> files = {{get_kind_name(kind) + extension, source},
                                              {get_kind_name(kind) + ".yaml", "experiment.yaml"}};
  if (!is_script) files["CMakeLists.txt"] = "CMakeLists.txt";
  for (const auto& [template_name, output_name] : files) {
    std::string text = read_file(templates / template_name);
    boost::replace_all(text, "my-plugin", name);
    boost::replace_all(text, "my_plugin", identifier);
    boost::replace_all(text, "FACELAB_PREFIX", get_installation_root().string());
    write_file(fs::path(name) / output_name, text);
  }
  const std::string program =
      is_installed("facelab") ? "facelab" : shell_quote(get_executable_path().string());
  print_output(
      "Created ./{0}, with {1} to edit. To check and use it:\n\n  cd {0}\n{2}  {3} check-plugin "
      "{4}\n "
      " {3} run experiment.yaml --plugin-dir {5}\n",
      name, source, is_script ? "" : "  cmake -B build && cmake --build build\n", program,
      is_script ? source : "build/" + name + ".so", is_script ? "." : "build");
  return kExitSuccess;
}

}  // namespace

Command make_new_plugin_command() {
  return {"new-plugin",
          "KIND NAME",
          "Create a method, classifier, noise, preprocessor, reader, detector or measure in ./NAME",
          "facelab new-plugin method my-method --language python",
          {{"language", "NAME", "c++ (the default), python or matlab."}},
          execute_new_plugin_command};
}

}  // namespace facelab
