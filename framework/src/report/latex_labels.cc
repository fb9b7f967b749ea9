#include "report/latex_labels.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>
#include <vector>

#include "common/support/atomic_file.h"
#include "common/support/slug.h"
#include "facelab/files.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Returns the names of the unmodified LaTeX files that are new in `earlier`, by run ID.
std::map<std::string, std::vector<std::string>> list_archived_floats(
    OutputDirectory& output_directory, const std::map<std::string, std::string>& previous_hashes) {
  std::map<std::string, std::vector<std::string>> names_by_run;
  for (const auto& [name, hash] : output_directory.store().get_written_files()) {
    if (!name.starts_with("earlier/") || !name.ends_with(".tex") || name.contains("../") ||
        (previous_hashes.contains(name) && previous_hashes.at(name) == hash))
      continue;
    const std::filesystem::path path = output_directory.path() / name;
    if (std::filesystem::is_regular_file(path) && hash_file(path).hex() == hash)
      names_by_run[split(name, '/')[1]].push_back(name);
  }
  return names_by_run;
}

}  // namespace

std::string make_label_prefix(const Manifest& manifest, const std::filesystem::path& output_path,
                              bool is_latest) {
  if (!manifest.report.label.empty()) return manifest.report.label;
  const std::string directory_name =
      (std::filesystem::absolute(output_path) / "").lexically_normal().parent_path().filename();
  std::vector<std::string> parts = {slugify(manifest.report.title), slugify(directory_name)};
  if (parts[0] == parts[1]) parts.pop_back();
  const bool is_ascii = std::ranges::all_of(manifest.report.title + directory_name,
                                            [](unsigned char c) { return c < 0x80; });
  if (!is_latest || !is_ascii) parts.push_back(manifest.compute_run_id());
  std::erase(parts, "");
  return join(parts, "-");
}

void relabel_archived_floats(OutputDirectory& output_directory,
                             const std::map<std::string, std::string>& previous_hashes) {
  const auto names_by_run = list_archived_floats(output_directory, previous_hashes);
  if (names_by_run.empty()) return;
  Store& store = output_directory.store();
  std::map<std::string, std::string> hashes = store.get_written_files();
  store.for_each_manifest([&](const Manifest& manifest) {
    const auto run = names_by_run.find(manifest.compute_run_id());
    if (run == names_by_run.end()) return;
    const std::string old_prefix = make_label_prefix(manifest, output_directory.path(), true);
    const std::string new_prefix = make_label_prefix(manifest, output_directory.path(), false);
    for (const std::string& name : run->second) {
      const std::filesystem::path path = output_directory.path() / name;
      std::string text = read_file(path);
      for (const char* command : {"\\label{tab", "\\label{fig", "\\ref{tab"}) {
        boost::replace_all(text, fmt::format("{}:{}:", command, old_prefix),
                           fmt::format("{}:{}:", command, new_prefix));
      }
      write_file(path, text);
      hashes[name] = hash_file(path).hex();
    }
  });
  store.set_written_files(hashes);
  store.commit();
}

}  // namespace facelab
