// An output directory must neither lose files nor keep stale ones.

#include "common/store/output_directory.h"
#include "support/experiments.h"
#include "support/synthetic_data.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kThreeClassDataset = "datasets: {synthetic: {people: 3, size: 10x12}}\n";

std::vector<std::string> list_hidden_directories(const Workspace& workspace) {
  std::vector<std::string> names;
  for (const fs::directory_entry& item : fs::directory_iterator(workspace.path("out"))) {
    if (item.is_directory() && item.path().filename().string().starts_with('.'))
      names.push_back(item.path());
  }
  return names;
}

TEST_CASE("The files of an earlier run are archived intact, and its report can be regenerated") {
  const Workspace workspace;
  workspace.run_with_report(kThreeClassDataset +
                            "methods: lda\nreport: {figures: cmc, export: splits, label: lda}");
  std::map<std::string, std::string> original_files;
  for (const std::string& name : list_files(workspace, "out", ""))
    original_files[name] = workspace.read("out/" + name);
  original_files.erase("store.sqlite");
  workspace.write("out/predictions.csv", "user data");

  REQUIRE(workspace.try_run(kThreeClassDataset + "methods: dcv").status == 0);
  for (const char* stale : {"out/splits.csv", "out/report.html", "out/figures"})
    CHECK_FALSE(fs::exists(workspace.path(stale)));
  const std::string id = list_files(workspace, "out/earlier", "report.html").at(0).substr(0, 8);
  const std::string earlier = "out/earlier/" + id + "/";
  for (const auto& [name, bytes] : original_files) {
    if (!name.starts_with('.')) CHECK(workspace.read(earlier + name) == bytes);
  }

  fs::remove_all(workspace.path("out/earlier"));
  CHECK_CONTAINS(workspace.run_tool({get_program_path(), "report", "out", "--list"}),
                 id + "  e: 1 cell of lda");
  workspace.run_tool({get_program_path(), "report", "out", "--run", id});
  CHECK(workspace.read(earlier + "report.html") == original_files.at("report.html"));
  CHECK_CONTAINS(workspace.read("out/results.csv"), "dcv");
  workspace.run_tool({get_program_path(), "report", "out", "--export", "predictions"});
  CHECK(std::ranges::count_if(list_files(workspace, "out", ".csv"), [&](const std::string& name) {
          return workspace.read("out/" + name) == "user data";
        }) == 1);
}

TEST_CASE(
    "The option --no-report keeps the report of the same run, and a run keeps its input splits") {
  const Workspace workspace;
  const std::string yaml =
      kThreeClassDataset + "methods: lda\nreport: {figures: cmc, export: splits}";
  workspace.run_with_report(yaml);
  workspace.try_run(yaml);
  CHECK(fs::exists(workspace.path("out/report.html")));
  for (const char* method : {"dcv", "cva"}) {
    CHECK(workspace
              .try_run(kThreeClassDataset +
                       "protocol: {from-file: {path: out/splits.csv}}\nmethods: " + method)
              .status == 0);
  }
}

TEST_CASE("An interrupted report leaves the previous report intact and no temporary directory") {
  const Workspace workspace;
  workspace.run_with_report(kThreeClassDataset + "methods: lda\nreport: {figures: cmc}");
  const std::string page = workspace.read("out/report.html");
  for (const std::string signal : {"TERM", "KILL"}) {
    workspace.write("bin/gnuplot", "#!/bin/sh\nkill -" + signal + " $PPID\n");
    fs::permissions(workspace.path("bin/gnuplot"), fs::perms::owner_all);
    CHECK(run_program({"env", "PATH=" + workspace.path("bin").string(), get_program_path(),
                       "report", "out"},
                      workspace.path())
              .status > 128);
    CHECK(workspace.read("out/report.html") == page);
    if (signal == "KILL") workspace.run_tool({get_program_path(), "report", "out"});
    CHECK(list_hidden_directories(workspace).empty());
  }
}

TEST_CASE("A run.yaml is rejected if its dataset has changed") {
  const Workspace workspace;
  write_images(workspace, {3, 3});
  workspace.run("datasets: {folder: {path: faces}}\nmethods: none");
  const std::string recorded = workspace.read("out/run.yaml");
  CHECK(workspace.try_run(recorded).status == 0);
  workspace.write("faces/1/1.pgm", encode_pgm(make_patterned_image(12, 10)));
  CHECK_CONTAINS(workspace.run_expecting_rejection(recorded), "delete the section 'provenance'");
}

TEST_CASE("A failed export fails the run and is retried") {
  const Workspace workspace;
  const std::string yaml = kThreeClassDataset +
                           "protocol: {first: {train_per_class: 6}}\nmethods: {faulty: {fault: "
                           "export}}\nreport: {export: features}";
  for (int round = 0; round < 2; ++round) {
    const ProgramResult result =
        workspace.try_run(yaml, {"--plugin-dir", get_test_plugin_path("faulty")});
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.errors, "an export failed: faulty: injected failure");
    CHECK_CONTAINS(result.errors, "Computed 1 result");
  }
}

TEST_CASE("Pictures are regenerated after a class is renamed") {
  const Workspace workspace;
  write_images(workspace, {3, 3});
  fs::rename(workspace.path("faces/2/3.pgm"), workspace.path("faces/1/4.pgm"));
  const std::string yaml =
      "datasets: {folder: {path: faces}}\nprotocol: {first: {train_per_class: 2}}\nmethods: "
      "none\nreport: {figures: pictures}";
  workspace.run_with_report(yaml);
  fs::rename(workspace.path("faces/2"), workspace.path("faces/zoe"));
  CHECK_CONTAINS(workspace.run_with_report(yaml).errors,
                 "reused 0");  // Plugins can read the names.
  CHECK_CONTAINS(workspace.read("out/report.html"), "predicted as zoe");
}

TEST_CASE("Output directories that are unrelated, locked or from a newer version are rejected") {
  const Workspace workspace;
  workspace.write("unrelated/thesis.tex", "user data");
  CHECK_CONTAINS(workspace.try_run(make_resume_grid(), {}, "unrelated").errors, "thesis.tex");
  CHECK(FileTree(workspace.path("unrelated")).names().size() == 1);
  CHECK_CONTAINS(workspace.try_run(make_resume_grid(), {}, "unrelated/thesis.tex/out").errors,
                 "cannot write");
  {
    const OutputDirectory locked(workspace.path("out"));
    const ProgramResult second = workspace.try_run(make_resume_grid());
    CHECK(second.status == 2);
    CHECK_CONTAINS(second.errors, "in use by another run");
  }
  CHECK(workspace.try_run(make_resume_grid()).status == 0);
  constexpr std::size_t kVersionByte = 63;
  workspace.write("out/store.sqlite",
                  workspace.read("out/store.sqlite").replace(kVersionByte, 1, "\x09"));
  CHECK_CONTAINS(workspace.try_run(make_resume_grid()).errors, "from a newer facelab");
}

}  // namespace
}  // namespace facelab::test
