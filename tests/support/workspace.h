// Temporary directories, and running the program in them.

#pragma once

#include "support/csv_rows.h"
#include "support/testing.h"

namespace facelab::test {

/// A temporary directory, which is the working directory of the programs that a test runs.
class Workspace {
 public:
  fs::path path(const std::string& name = "") const { return directory_.path() / name; }
  void write(const std::string& name, std::string_view bytes) const {
    write_file(path(name), bytes);
  }
  std::string read(const std::string& name) const { return read_file(path(name)); }
  Rows read_rows(const std::string& name) const { return parse_rows(read(name)); }

  // The following functions start processes, so unit tests must not call them.

  ProgramResult run_facelab(std::vector<std::string> arguments) const;

  /// Runs any program, requires exit status 0, and returns its standard output.
  std::string run_tool(const std::vector<std::string>& arguments) const;

  /// Writes `yaml` to e.yaml and runs it with `--no-report`. Does not check the exit status.
  ProgramResult try_run(const std::string& yaml, std::vector<std::string> options = {},
                        const std::string& output_directory = "out") const;

  /// Runs `yaml` into an empty directory `out`, requires success, and returns results.csv.
  Rows run(const std::string& yaml, const std::vector<std::string>& options = {}) const;

  /// Runs `yaml` into `out` with a full report, and requires success.
  ProgramResult run_with_report(const std::string& yaml) const;

  /// Runs `yaml`, checks for exit status 2 and no output directory, and returns standard error.
  std::string run_expecting_rejection(const std::string& yaml,
                                      const std::vector<std::string>& options = {}) const;

 private:
  TemporaryDirectory directory_;
};

/// Returns the files under `directory` whose names end with `suffix`, relative to `directory`.
std::vector<std::string> list_files(const Workspace& workspace, const std::string& directory,
                                    const std::string& suffix);

std::string get_program_path();

/// Returns the directory that contains only the test plugin `name`, or the helper library `name`.
std::string get_test_plugin_path(const std::string& name);

/// `path` is relative to FACELAB_DATA.
std::string get_real_data_path(const std::string& path);

}  // namespace facelab::test
