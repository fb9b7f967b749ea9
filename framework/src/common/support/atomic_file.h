#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace facelab {

/// Writes to a temporary file, which commit() renames to `path`. Until then, an existing file at
/// `path` is unchanged.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes) { stream_ << bytes; }
  /// Throws if any write failed.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_path_;
  std::ofstream stream_;
};

/// Writes `bytes` atomically, and creates the parent directories of `path`.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Creates a uniquely named directory in `parent`, and removes it recursively on destruction.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Removes the temporary directories that killed processes left in `parent`. The caller must have
/// exclusive use of `parent`.
void remove_temporary_directories(const std::filesystem::path& parent);

}  // namespace facelab
