#include "support/workspace.h"

#include "sdk/io/installation.h"

namespace facelab::test {

ProgramResult Workspace::run_facelab(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), get_program_path());
  return run_program(arguments, path());
}

std::string Workspace::run_tool(const std::vector<std::string>& arguments) const {
  const ProgramResult result = run_program(arguments, path());
  INFO(join(arguments, " ") << "\n" << result.output << result.errors);
  REQUIRE(result.status == 0);
  return result.output;
}

ProgramResult Workspace::try_run(const std::string& yaml, std::vector<std::string> options,
                                 const std::string& output_directory) const {
  write("e.yaml", yaml);
  options.insert(options.begin(), {"run", "e.yaml", "--no-report", "--out", output_directory});
  return run_facelab(options);
}

Rows Workspace::run(const std::string& yaml, const std::vector<std::string>& options) const {
  fs::remove_all(path("out"));
  const ProgramResult result = try_run(yaml, options);
  INFO(yaml << "\n" << result.errors);
  REQUIRE(result.status == 0);
  return read_rows("out/results.csv");
}

ProgramResult Workspace::run_with_report(const std::string& yaml) const {
  write("e.yaml", yaml);
  ProgramResult result = run_facelab({"run", "e.yaml", "--out", "out"});
  INFO(yaml << "\n" << result.errors);
  REQUIRE(result.status == 0);
  return result;
}

std::string Workspace::run_expecting_rejection(const std::string& yaml,
                                               const std::vector<std::string>& options) const {
  const ProgramResult result = try_run(yaml, options, "rejected");
  INFO(yaml.substr(0, 1000) << "\n" << result.errors);
  CHECK(result.status == 2);
  CHECK_FALSE(fs::exists(path("rejected")));
  return result.errors;
}

std::vector<std::string> list_files(const Workspace& workspace, const std::string& directory,
                                    const std::string& suffix) {
  std::vector<std::string> names = FileTree(workspace.path(directory)).names();
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(suffix); });
  return names;
}

std::string get_program_path() { return get_installation_root() / "bin/facelab"; }

std::string get_test_plugin_path(const std::string& name) {
  return FACELAB_TEST_PLUGINS "/" + name;
}

std::string get_real_data_path(const std::string& path) {
  return fs::absolute(get_environment_variable("FACELAB_DATA").value_or("")) / path;
}

}  // namespace facelab::test
