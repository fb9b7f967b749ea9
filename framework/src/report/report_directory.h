#pragma once

#include "common/store/output_directory.h"
#include "common/support/atomic_file.h"
#include "common/support/csv.h"
#include "common/support/slug.h"

namespace facelab {

/// Writes a report to a temporary directory and then renames its files, so that the top level of an
/// output directory only holds files of one run. The files of a previous run move to `earlier/<run
/// ID>`. A file that the user created or modified is never lost.
class ReportDirectory {
 public:
  /// Unless `is_latest` is set, the destination is `earlier/<run ID>`.
  ReportDirectory(OutputDirectory& output_directory, const Manifest& manifest, bool is_latest);

  /// The destination directory.
  std::filesystem::path path() const { return output_directory_.path() / prefix_; }
  /// The temporary directory that holds the files until finish().
  const std::filesystem::path& staging_path() const { return staging_directory_.path(); }

  /// Writes the file with relative path `name`. Throws Stopped if a stop was requested.
  void write(const std::string& name, std::string_view bytes) const;

  /// A CSV file that is written row by row.
  class CsvWriter {
   public:
    CsvWriter(const ReportDirectory& directory, const std::string& name, const CsvRow& header);

    void add(const CsvRow& row);
    /// A file without rows is created only if `keeps_empty_file` is set.
    void finish(bool keeps_empty_file = false);

   private:
    AtomicFile file_;
    bool has_rows_ = false;
  };

  /// Moves the files to path(). Unless `is_full` is set, the run's other report files are kept.
  void finish(bool is_full);

 private:
  /// Whether the file exists, and facelab did not write its current contents.
  bool is_user_modified(const std::string& name) const;
  bool is_read_by_run(const std::string& name) const;
  /// Renames file `name` if it is user-modified and its hash differs from `incoming_hash`.
  void back_up_user_file(const std::string& name, const std::string& incoming_hash);
  std::vector<std::string> list_recorded_files() const;
  void archive_previous_run(const std::string& run_id);
  void save_hashes();

  OutputDirectory& output_directory_;
  const Manifest& manifest_;
  std::string prefix_;
  TemporaryDirectory staging_directory_;
  // Keyed by path relative to the output directory.
  std::map<std::string, std::string> written_hashes_;
};

}  // namespace facelab
