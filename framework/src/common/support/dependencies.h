#pragma once

// The files and libraries that a plugin's output depends on.

#include <map>

#include "common/support/key.h"

namespace facelab {

using FileHashes = std::map<std::string, Key>;

/// Replaces the hash of a file that the plugin itself writes, which is therefore not an input.
inline constexpr Key kOutputFile{{1, 1}};

struct Dependencies {
  FileHashes sources{};  ///< Source files, by path relative to the plugin. Excludes libraries.
  std::vector<std::string> versions{};  ///< Of a script's interpreter and libraries.
  FileHashes data_files{};              ///< Other files that it reads, such as weights.
};

/// Adds the entries of `source` that `target` lacks; kOutputFile also replaces a hash. Returns
/// whether `target` changed.
bool merge_file_hashes(FileHashes& target, const FileHashes& source);

/// The paths that are inputs in both maps and have different hashes.
std::vector<std::string> find_changed_files(const FileHashes& before, const FileHashes& after);

/// Applies `compute_hash` to each input in `files` that still exists.
FileHashes rehash_files(const FileHashes& files,
                        Key (*compute_hash)(const std::filesystem::path&) = hash_path);

/// The data files that a script has been observed to read in this process. `plugin` is its
/// LoadedPlugin::contents. Thread-safe.
void record_data_files(const Key& plugin, const FileHashes& files);
FileHashes get_data_files(const Key& plugin);

/// Increases whenever the result of get_data_files() changes for any plugin.
std::size_t get_data_file_generation();

/// Discards everything that record_data_files() has recorded.
void clear_data_files();

}  // namespace facelab
