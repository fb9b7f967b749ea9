#include "common/domain/manifest.h"
#include "common/store/store.h"
#include "support/experiments.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

TEST_CASE("Merged shards are byte-identical to an unsharded run") {
  const Workspace workspace;
  workspace.run(make_resume_grid());
  for (const int count : {1, 3, 7, 40}) {
    const std::string merged = fmt::format("merged{}", count);
    std::vector<std::string> merge = {get_program_path(), "merge", "--no-report", "--out", merged};
    for (int i = 1; i <= count; ++i) {
      merge.push_back(count == 7 ? merged : fmt::format("part{}-{}", count, i));
      CHECK(workspace
                .try_run(make_resume_grid(), {"--shard", fmt::format("{}/{}", i, count)},
                         merge.back())
                .status == 0);
    }
    workspace.run_tool(merge);
    CHECK(workspace.read(merged + "/results.csv") == workspace.read("out/results.csv"));
  }
  CHECK_CONTAINS(workspace.run_facelab({"merge", "part3-1", "part3-3", "--out", "m"}).errors,
                 "missing or unfinished: shard 2/3");
  workspace.try_run("seed: 2" + make_resume_grid(), {"--shard", "2/3"}, "other");
  CHECK_CONTAINS(
      workspace.run_facelab({"merge", "part3-1", "other", "part3-3", "--out", "m"}).errors,
      "does not match");
  CHECK_FALSE(fs::exists(workspace.path("m")));

  Store store(workspace.path("part3-2/shard-2-of-3.sqlite"), Store::Access::kWrite);
  Manifest manifest = store.find_latest_manifest().value_or(Manifest());
  manifest.blas = "another kernel";
  store.put(manifest);
  store.commit();
  CHECK_CONTAINS(
      workspace.run_facelab({"merge", "part3-1", "part3-2", "part3-3", "--no-report", "--out", "m"})
          .errors,
      "different BLAS kernels");
}

TEST_CASE("submit requests only the missing shards and quotes its arguments") {
  const Workspace workspace;
  const std::string output_directory = "it's $(here)";
  workspace.try_run(make_resume_grid(), {"--shard", "2/4"}, output_directory);
  const std::string plan = workspace.run_tool(
      {get_program_path(), "submit", "e.yaml", "--out", output_directory, "--shards", "4",
       "--dry-run", "--partition", "a b", "--memory", "2G", "--sbatch=--account=lab"});
  for (const char* fragment : {"--array=1,3-4", "'--partition=a b'", "--mem=2048M", "--account=lab",
                               "--dependency=afterany:", R"(it'\''s $(here)')"}) {
    CHECK_CONTAINS(plan, fragment);
  }
  CHECK_FALSE(fs::exists(workspace.path(output_directory + "/slurm")));
}

}  // namespace
}  // namespace facelab::test
