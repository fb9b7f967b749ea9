#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

/// Each fit of this grid sleeps, so a run lasts long enough to be interrupted on any machine.
struct SlowRunWorkspace : Workspace {
  explicit SlowRunWorkspace(int repeats) {
    run(make_resume_grid("lda, {faulty: {fault: slow}}", "0, 0.3", repeats),
        {"--plugin-dir", get_test_plugin_path("faulty")});
  }

  ProgramResult rerun(std::vector<std::string> wrapper = {}) const {
    wrapper.insert(wrapper.end(),
                   {get_program_path(), "run", "e.yaml", "--no-report", "--out", "rerun",
                    "--threads", "2", "--plugin-dir", get_test_plugin_path("faulty")});
    return run_program(wrapper, path());
  }

  void check_completes() const {
    CHECK(rerun().status == 0);
    CHECK(read("rerun/results.csv") == read("out/results.csv"));
  }
};

TEST_CASE("A rerun computes only missing results and keeps existing ones") {
  const Workspace workspace;
  CHECK_CONTAINS(workspace.try_run(make_resume_grid()).errors, "Computed 32 results and reused 0");
  const std::string original_results = workspace.read("out/results.csv");
  CHECK_CONTAINS(workspace.try_run(make_resume_grid("lda, cva, dcv")).errors,
                 "Computed 16 results and reused 32");
  CHECK_CONTAINS(workspace.try_run(make_resume_grid("lda", "0, 0.3, 0.5")).errors,
                 "Computed 8 results and reused 16");
  CHECK_CONTAINS(workspace.try_run("seed: 2" + make_resume_grid()).errors, "Computed 32 results");
  CHECK_CONTAINS(workspace.try_run(make_resume_grid()).errors, "Computed 0 results and reused 32");
  CHECK(workspace.read("out/results.csv") == original_results);
}

TEST_CASE("A changed image or a rebuilt plugin invalidates only the affected cells") {
  const Workspace workspace;
  for (int i = 0; i < 4; ++i)
    workspace.write(fmt::format("faces/{}/{}.pgm", i % 2, i), fmt::format("P2 2 1 9 {} 1", i));
  const std::string library = read_file(get_test_plugin_path("faulty") + "/faulty.so");
  workspace.write("plugins/faulty.so", library);
  const auto run = [&] {
    return workspace
        .try_run("datasets: [gaussian, {folder: {path: faces}}]\nmethods: [none, faulty]",
                 {"--plugin-dir", "plugins"})
        .errors;
  };
  CHECK_CONTAINS(run(), "Computed 40 results");
  workspace.write("faces/1/3.pgm", "P2 2 1 9 7 7");
  CHECK_CONTAINS(run(), "Computed 20 results and reused 20");
  workspace.write("plugins/faulty.so", library + "rebuilt");
  CHECK_CONTAINS(run(), "Computed 20 results and reused 20");
}

TEST_CASE("Fifty SIGKILLs at random times change no result") {
  const SlowRunWorkspace workspace(50);
  Random random(1);
  int kill_count = 0;
  for (int round = 0; kill_count < 50 && round < 200; ++round) {
    // Most signals arrive early, near the creation of the store; some arrive after a commit.
    const double seconds = round % 12 == 5 ? random.uniform(1, 1.3) : random.uniform(0.002, 0.12);
    if (workspace.rerun({"timeout", "--foreground", "--signal=KILL", std::to_string(seconds)})
            .status != 0) {
      ++kill_count;
    } else {
      workspace.check_completes();
      fs::remove_all(workspace.path("rerun"));
    }
  }
  CHECK(kill_count == 50);
  workspace.check_completes();
}

TEST_CASE("SIGINT keeps finished results and prints how to resume") {
  const SlowRunWorkspace workspace(60);
  const ProgramResult stopped =
      workspace.rerun({"timeout", "--preserve-status", "--signal=INT", "1.5"});
  CHECK(stopped.status == 130);
  CHECK_CONTAINS(stopped.errors, "Run the same command again");
  CHECK(workspace.run_facelab({"report", "rerun"}).status == 2);
  CHECK(!workspace.rerun().errors.contains("reused 0,"));
  workspace.check_completes();
}

TEST_CASE("A full disk stops a run without corrupting the store") {
  const SlowRunWorkspace workspace(4);
  for (const char* limit : {"--fsize=3000", "--fsize=40000"}) {
    const ProgramResult result = workspace.rerun({"prlimit", limit});
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.errors, "make room on the disk");
  }
  workspace.check_completes();
}

}  // namespace
}  // namespace facelab::test
