#include "support/csv_rows.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Every command has help with an example, and is in the man page") {
  const Workspace workspace;
  const std::string manual = read_file(FACELAB_SOURCE_DIR "/packaging/facelab.1");
  int command_count = 0;
  for (const std::string& line : split(workspace.run_facelab({"--help"}).output, '\n')) {
    if (!line.starts_with("  ") || line.starts_with("  facelab")) continue;
    const std::string name = split(trim(line), ' ')[0];
    CHECK_CONTAINS(workspace.run_facelab({name, "--help"}).output, "Example:\n  facelab " + name);
    CHECK_CONTAINS(manual, "\\fB" + name + "\\fR");
    ++command_count;
  }
  CHECK(command_count == 14);
  CHECK_CONTAINS(workspace.run_facelab({"run", "e.yaml", "--thread", "2"}).errors,
                 "Did you mean '--threads'?");
  CHECK(workspace.run_facelab({"run", "e.yaml", "--threads", "0"}).status == 2);
  CHECK(workspace.run_facelab({"rnu"}).status == 2);
}

TEST_CASE("The generated reference and schema are up to date") {
  const Workspace workspace;
  SKIP_UNLESS(std::ranges::contains(Registry().list_names(Kind::kPreprocessor), "onnx"),
              "the reference includes the ONNX plugins, which are not built");
  INFO("Run scripts/update-docs.");
  for (const auto& [option, file] :
       Row{{"--markdown", "reference.md"}, {"--schema", "experiment.schema.json"}}) {
    const bool is_current =
        workspace.run_tool({get_program_path(), "plugins", option, "--data-dir", "."}) ==
        read_file(FACELAB_SOURCE_DIR "/docs/" + file);
    CHECK(is_current);
  }
}

}  // namespace
}  // namespace facelab::test
