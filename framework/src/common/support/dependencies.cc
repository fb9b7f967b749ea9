#include "common/support/dependencies.h"

#include <atomic>
#include <mutex>

namespace facelab {
namespace {

std::mutex data_files_mutex;
std::map<Key, FileHashes> data_files_by_plugin;
std::atomic<std::size_t> data_file_generation = 0;

}  // namespace

bool merge_file_hashes(FileHashes& target, const FileHashes& source) {
  bool has_changed = false;
  for (const auto& [path, hash] : source) {
    const auto [entry, is_new] = target.emplace(path, hash);
    if (!is_new && (hash != kOutputFile || entry->second == hash)) continue;
    entry->second = hash;
    has_changed = true;
  }
  return has_changed;
}

std::vector<std::string> find_changed_files(const FileHashes& before, const FileHashes& after) {
  std::vector<std::string> paths;
  for (const auto& [path, hash] : before) {
    const auto found = after.find(path);
    if (found == after.end() || hash == kOutputFile || found->second == kOutputFile) continue;
    if (found->second != hash) paths.push_back(path);
  }
  return paths;
}

FileHashes rehash_files(const FileHashes& files,
                        Key (*compute_hash)(const std::filesystem::path&)) {
  FileHashes current;
  for (const auto& [path, hash] : files) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored))
      current[path] = hash == kOutputFile ? hash : compute_hash(path);
  }
  return current;
}

void record_data_files(const Key& plugin, const FileHashes& files) {
  const std::lock_guard lock(data_files_mutex);
  if (merge_file_hashes(data_files_by_plugin[plugin], files)) ++data_file_generation;
}

FileHashes get_data_files(const Key& plugin) {
  const std::lock_guard lock(data_files_mutex);
  return data_files_by_plugin[plugin];
}

std::size_t get_data_file_generation() { return data_file_generation; }

void clear_data_files() {
  const std::lock_guard lock(data_files_mutex);
  data_files_by_plugin.clear();
}

}  // namespace facelab
