#include "support/csv_rows.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kPluginGrid =
    "datasets: {synthetic: {people: 3, size: 10x12}}\nprotocol: {holdout: {repeats: 3}}\n";

TEST_CASE("Files named by path parameters are tracked in the cache key, run.yaml and the model") {
  const Workspace workspace;
  const std::string plugin_directory = get_test_plugin_path("reads-files");
  write_images(workspace, {6, 6});
  const auto make_yaml = [](const std::string& parameters) {
    return "datasets: {folder: {path: faces}}\nprotocol: {first: {train_per_class: 5}}\nmethods: "
           "{reads-files: " +
           parameters + "}";
  };
  for (const char* parameters : {"{source: data}", "{tune: {source: [data/count]}}"}) {
    for (const std::string count : {"xx", "xxx"}) {
      workspace.write("data/count", count);
      workspace.try_run(make_yaml(parameters), {"--plugin-dir", plugin_directory});
      CHECK(get_number(get_single_row(workspace.read_rows("out/results.csv")), "dimensions") ==
            count.size());
    }
    workspace.run_tool({get_program_path(), "run", "out/run.yaml", "--out", "rerun", "--no-report",
                        "--plugin-dir", plugin_directory});
  }
  workspace.run_tool({get_program_path(), "train", "e.yaml", "--out", "m.model", "--plugin-dir",
                      plugin_directory});
  const auto predict = [&] {
    return run_program(
        {get_program_path(), "predict", "../m.model", "1/1.pgm", "--plugin-dir", plugin_directory},
        workspace.path("faces"));
  };
  CHECK(predict().status == 0);
  workspace.write("data/count", "changed");
  CHECK_CONTAINS(predict().errors, "missing or have changed");
}

TEST_CASE("An invalid plugin library is an error if used, and a warning otherwise") {
  const Workspace workspace;
  for (const auto& [name, used_as, cause] : std::vector<std::array<std::string, 3>>{
           {"other-abi", "other-abi", fmt::format("built for ABI {}", kAbi + 1)},
           {"missing-symbol", "missing-symbol", "undefined symbol"},
           {"no-plugin", "no-plugin", "lacks the symbol facelab_plugin"},
           {"duplicate-name", "lda", "is taken by"}}) {
    const std::vector<std::string> options = {"--plugin-dir", get_test_plugin_path(name)};
    const std::string errors =
        workspace.run_expecting_rejection(kPluginGrid + "methods: " + used_as, options);
    CHECK_CONTAINS(errors, name + ".so");
    CHECK_CONTAINS(errors, cause);
    const ProgramResult unrelated = workspace.try_run(kPluginGrid + "methods: dcv", options);
    CHECK(unrelated.status == 0);
    CHECK_CONTAINS(unrelated.errors, "warning: ");
    const ProgramResult checked =
        workspace.run_facelab({"check-plugin", fmt::format("{}/{}.so", options[1], name)});
    CHECK(checked.status == 2);
    CHECK_CONTAINS(checked.errors, cause);
  }
}

TEST_CASE("A plugin that throws, crashes, hangs or returns invalid output fails only its cells") {
  const Workspace workspace;
  const Rows baseline_rows = workspace.run(kPluginGrid + "methods: [dcv, lda]");
  const std::string yaml = kPluginGrid +
                           "methods: [dcv, {faulty: {fault: [throw, throw-int, nan, shape, crash, "
                           "exit, hang, none]}}, lda]";
  const std::vector<std::string> options = {"--plugin-dir", get_test_plugin_path("faulty"),
                                            "--cell-timeout", "1"};
  CHECK(workspace.try_run(yaml, options, "mixed").status == 1);
  const Rows rows = workspace.read_rows("mixed/results.csv");
  for (const Row& row : baseline_rows) CHECK(filter_rows(rows, row).size() == 1);
  for (const auto& [fault, reason] : Row{{"throw", "faulty: a bug"},
                                         {"throw-int", "not a std::exception"},
                                         {"nan", "faulty: returned a basis with NaN"},
                                         {"shape", "the wrong shape"},
                                         {"crash", "faulty with nearest-neighbor was killed"},
                                         {"exit", "ended the process"},
                                         {"hang", "cell timeout of 1 s"}}) {
    const Rows failed_rows = filter_rows(
        rows, {{"method_settings", "fault=" + fault + " scale=1"}, {"status", "failed"}});
    REQUIRE(failed_rows.size() == 3);
    CHECK_CONTAINS(failed_rows[2].at("reason"), reason);
  }
  CHECK(filter_rows(rows, {{"status", "ok"}}).size() == 9);
  CHECK_CONTAINS(
      workspace.try_run(kPluginGrid + "methods: [dcv, {faulty: {fault: throw}}]", options, "mixed")
          .errors,
      "Computed 3 results and reused 3");
}

TEST_CASE("check-plugin reports each violated contract with a remedy") {
  const Workspace workspace;
  const auto run_check_plugin = [&](const std::string& fault) {
    return workspace.run_facelab({"check-plugin", get_test_plugin_path("faulty") + "/faulty.so",
                                  "--set", "fault: " + fault});
  };
  CHECK(run_check_plugin("none").status == 0);
  for (const auto& [fault, contract] : Row{{"throw", "gives finite outputs"},
                                           {"nan", "gives finite outputs"},
                                           {"shape", "gives finite outputs"},
                                           {"crash", "gives finite outputs"},
                                           {"axes", "gives finite outputs"},
                                           {"state", "is deterministic"},
                                           {"threads", "is thread-safe"},
                                           {"batch", "treats each probe independently"},
                                           {"names", "does not depend on the names"},
                                           {"invariance", "is invariant"},
                                           {"hard", "gives an output or a reason"},
                                           {"range", "works at the bounds"}}) {
    const ProgramResult result = run_check_plugin(fault);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.output, "FAIL " + contract);
    CHECK_CONTAINS(result.output, "To fix it");
  }
  const std::string noise_output =
      workspace.run_facelab({"check-plugin", get_test_plugin_path("harmful") + "/harmful.so"})
          .output;
  CHECK_CONTAINS(noise_output, "FAIL is harmless");
  CHECK_CONTAINS(noise_output, "FAIL gives the same result on bytes");
}

TEST_CASE("Every bundled plugin passes check-plugin") {
  const Workspace workspace;
  workspace.write("faces/a/1.pgm", "P2 1 1 9 1");
  workspace.write("faces/b/1.pgm", "P2 1 1 9 2");
  workspace.write("list.txt", "faces/a/1.pgm;a\nfaces/b/1.pgm;b\n");
  workspace.write("t.csv", "x,class\n1,a\n2,b\n");
  const Row parameters = {{"folder", "path: faces"},
                          {"list", "path: list.txt"},
                          {"table", "path: t.csv"},
                          {"resize", "size: 9x8"},
                          {"synthetic", "people: 3"}};
  Registry registry;
  for (const Kind kind : kKinds) {
    for (const std::string& name : registry.list_names(kind)) {
      const LoadedPlugin& plugin = *registry.find(kind, name);
      CHECK(plugin.name == name);
      if (name == "onnx") continue;  // test_onnx.py checks it, with a model.
      std::vector<std::string> command = {get_program_path(), "check-plugin", plugin.file};
      if (parameters.contains(name)) command.push_back("--set=" + parameters.at(name));
      workspace.run_tool(command);
    }
  }
}

}  // namespace
}  // namespace facelab::test
