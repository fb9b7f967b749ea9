// Resource limits, Slurm and network file systems.

#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

const std::string kClusterGrid =
    "datasets: {gaussian: {per_class: 10}}\nprotocol: {holdout: {repeats: 64}}\nmethods: lda";

TEST_CASE("Thread count and memory follow cgroup limits, and low memory reduces concurrency") {
  const Workspace root;
  root.write("proc/meminfo", "MemTotal: 9000000 kB\nMemFree: 1 kB\nMemAvailable: 8000000 kB\n");
  CHECK(get_available_memory(root.path()) == 8192e6);
  root.write("proc/self/cgroup", "0::/job/step:0\n");
  root.write("sys/fs/cgroup/job/memory.max", "500000000\n");
  root.write("sys/fs/cgroup/job/step:0/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/cpu.max", "50000 100000\n");
  CHECK(get_available_memory(root.path()) == 5e8);
  CHECK(get_available_thread_count(root.path()) == 1);

  root.write("e.yaml", "datasets: {gaussian: {per_class: 400, features: 500}}\nmethods: lda");
  CHECK_CONTAINS(
      root.run_tool({get_program_path(), "check", "e.yaml", "--threads", "8", "--memory", "4G"}),
      "8 training sets at a time");
  CHECK_CONTAINS(root.run_tool({"env", "SLURM_MEM_PER_NODE=110", get_program_path(), "check",
                                "e.yaml", "--threads", "8"}),
                 "1 training set at a time");
}

TEST_CASE("A Slurm task uses only its allocated CPUs") {
  SKIP_UNLESS(get_available_thread_count() > 1, "there is only one processor");
  const Workspace workspace;
  workspace.write("e.yaml", kClusterGrid);
  CHECK_CONTAINS(
      workspace.run_tool({"env", "SLURM_CPUS_ON_NODE=1", get_program_path(), "check", "e.yaml"}),
      " 1 training set");
  CHECK_CONTAINS(
      workspace.run_tool({"env", "SLURM_CPUS_ON_NODE=4", "SLURM_STEP_TASKS_PER_NODE=4(x2)",
                          get_program_path(), "check", "e.yaml"}),
      " 1 training set");
}

TEST_CASE("submit parses the job ID from sbatch output that has banner lines") {
  const Workspace workspace;
  workspace.write("e.yaml", kClusterGrid);
  workspace.write("bin/sbatch",
                  "#!/bin/sh\necho \"$@\" >>calls\necho 'Welcome; 3 days to maintenance'\necho "
                  "'4711;main'\necho Bye\n");
  fs::permissions(workspace.path("bin/sbatch"), fs::perms::owner_all);
  workspace.run_tool({"env", "PATH=" + workspace.path("bin").string(), get_program_path(), "submit",
                      "e.yaml", "--out", "out"});
  CHECK_CONTAINS(workspace.read("out/calls"), "--dependency=afterany:4711 ");
}

TEST_CASE("A file system without lock support is reported as the cause") {
  const Workspace workspace;
  workspace.write("e.yaml", kClusterGrid);
  const ProgramResult result =
      run_program({"env", "LD_PRELOAD=" + get_test_plugin_path("libno_locks.so"),
                   "ASAN_OPTIONS=verify_asan_link_order=0", get_program_path(), "run", "e.yaml"},
                  workspace.path());
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.errors, "cannot lock files");
}

}  // namespace
}  // namespace facelab::test
