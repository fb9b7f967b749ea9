#include "report/report_directory.h"

#include <fmt/format.h>
#include <algorithm>

#include "common/support/console.h"
#include "common/support/stop_requests.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

/// The entry of the written files whose value is the key of the run at the top level.
constexpr const char* kRunKeyEntry = "";
constexpr const char* kEarlierPrefix = "earlier/";

void move_file(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::rename(from, to);
}

void remove_if_empty(const fs::path& directory) {
  std::error_code ignored_error;
  if (fs::is_directory(directory)) fs::remove(directory, ignored_error);
}

}  // namespace

ReportDirectory::ReportDirectory(OutputDirectory& output_directory, const Manifest& manifest,
                                 bool is_latest)
    : output_directory_(output_directory),
      manifest_(manifest),
      prefix_(is_latest ? "" : kEarlierPrefix + manifest.compute_run_id() + "/"),
      staging_directory_(output_directory.path()),
      written_hashes_(output_directory.store().get_written_files()) {
  // A store may be untrusted, so paths that could escape the output directory are ignored.
  std::erase_if(written_hashes_, [](const auto& file) {
    return file.first.starts_with('/') || file.first.contains("../");
  });
}

void ReportDirectory::write(const std::string& name, std::string_view bytes) const {
  throw_if_stop_requested();
  write_file(staging_path() / name, bytes);
}

bool ReportDirectory::is_user_modified(const std::string& name) const {
  const fs::path file = output_directory_.path() / name;
  return fs::is_regular_file(file) &&
         (!written_hashes_.contains(name) || hash_file(file).hex() != written_hashes_.at(name));
}

bool ReportDirectory::is_read_by_run(const std::string& name) const {
  return std::ranges::contains(
      manifest_.split_files,
      fs::weakly_canonical(fs::absolute(output_directory_.path() / name)).string());
}

void ReportDirectory::back_up_user_file(const std::string& name, const std::string& incoming_hash) {
  if (!is_user_modified(name)) return;
  const fs::path file = output_directory_.path() / name;
  const std::string hash = hash_file(file).hex();
  if (hash == incoming_hash) return;
  const fs::path backup_path = fs::path(file).replace_extension(
      fmt::format("edited-{:.6}{}", hash, file.extension().string()));
  fs::rename(file, backup_path);
  warn(fmt::format("{} had been changed; that version is kept as {}", name, backup_path.string()));
}

std::vector<std::string> ReportDirectory::list_recorded_files() const {
  std::vector<std::string> names;
  for (const auto& [name, hash] : written_hashes_) {
    const bool is_in_destination =
        prefix_.empty() ? !name.starts_with(kEarlierPrefix) : name.starts_with(prefix_);
    if (is_in_destination && name != kRunKeyEntry) names.push_back(name);
  }
  return names;
}

void ReportDirectory::save_hashes() {
  output_directory_.store().set_written_files(written_hashes_);
  output_directory_.store().commit();
}

void ReportDirectory::archive_previous_run(const std::string& run_id) {
  const fs::path& root = output_directory_.path();
  for (const std::string& name : list_recorded_files()) {
    const std::string target = kEarlierPrefix + run_id + "/" + name;
    if (fs::is_regular_file(root / name)) {
      // Input files, and figure scripts or tables that the user edited, also stay at their paths.
      const bool keeps_copy =
          is_read_by_run(name) || (is_user_modified(name) && name.contains('/'));
      back_up_user_file(target, hash_file(root / name).hex());
      written_hashes_[target] = written_hashes_.at(name);
      move_file(root / name, root / target);
      if (keeps_copy) fs::copy_file(root / target, root / name);
      if (keeps_copy) continue;
      remove_if_empty((root / name).parent_path());
    }
    written_hashes_.erase(name);
  }
  inform(fmt::format("The files of the earlier run are now in {}.",
                     (root / kEarlierPrefix / run_id).string()));
}

void ReportDirectory::finish(bool is_full) {
  throw_if_stop_requested();
  const fs::path& root = output_directory_.path();
  std::map<std::string, std::string> new_hashes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_path())) {
    if (!entry.is_regular_file()) continue;
    new_hashes[prefix_ + entry.path().lexically_relative(staging_path()).string()] =
        hash_file(entry).hex();
  }
  if (prefix_.empty()) {
    const std::string previous_run_key =
        std::exchange(written_hashes_[kRunKeyEntry], manifest_.compute_run_key().hex());
    if (!previous_run_key.empty() && previous_run_key != written_hashes_[kRunKeyEntry])
      archive_previous_run(slugify(previous_run_key.substr(0, 8)));
  }
  // The results of one run change only if failed cells were recomputed.
  const std::string results_name = prefix_ + "results.csv";
  const bool are_results_unchanged =
      written_hashes_.contains(results_name) &&
      written_hashes_.at(results_name) == new_hashes.at(results_name);
  for (const std::string& name : list_recorded_files()) {
    const bool is_export = name == prefix_ + "predictions.csv" || name == prefix_ + "splits.csv";
    if (new_hashes.contains(name) || is_read_by_run(name) ||
        (are_results_unchanged && (!is_full || is_export)))
      continue;
    if (!is_user_modified(name)) fs::remove(root / name);
    written_hashes_.erase(name);
  }
  // The hashes are saved before the files move, so that an interruption leaves no untracked file.
  for (const auto& [name, hash] : new_hashes) {
    back_up_user_file(name, hash);
    if (!written_hashes_.contains(name) || written_hashes_.at(name) != hash)
      fs::remove(root / name);
    written_hashes_[name] = hash;
  }
  save_hashes();
  for (const auto& [name, hash] : new_hashes)
    move_file(staging_path() / name.substr(prefix_.size()), root / name);
}

ReportDirectory::CsvWriter::CsvWriter(const ReportDirectory& directory, const std::string& name,
                                      const CsvRow& header)
    : file_(directory.staging_path() / name) {
  file_.write(format_csv_line(header));
}

void ReportDirectory::CsvWriter::add(const CsvRow& row) {
  throw_if_stop_requested();
  file_.write(format_csv_line(row));
  has_rows_ = true;
}

void ReportDirectory::CsvWriter::finish(bool keeps_empty_file) {
  if (has_rows_ || keeps_empty_file) file_.commit();
}

}  // namespace facelab
