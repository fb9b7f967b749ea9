#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "facelab/image.h"

namespace facelab {

/// The maximum size of a file, and of the extracted contents of an archive.
inline constexpr std::uint64_t kMaxUncompressedBytes = std::uint64_t{4} << 30;

/// Returns the contents of `path`. Throws InputError if the file is missing, unreadable or larger
/// than `max_bytes`.
std::string read_file(const std::filesystem::path& path,
                      std::uint64_t max_bytes = kMaxUncompressedBytes);

/// The maximum decompressed size of a gzip file.
inline constexpr std::uint64_t kMaxGzipOutputBytes = std::uint64_t{1} << 30;

/// The maximum number of elements, including zeros, of a table that is read from a sparse file.
inline constexpr std::uint64_t kMaxDenseValueCount = 250'000'000;

/// Like read_file(), but decompresses the file if it is in gzip format.
std::string read_decompressed(const std::filesystem::path& path);

/// The files under a directory, or in a zip or tar archive, which is extracted into memory. Copies
/// share their contents, and all member functions are thread-safe.
class FileTree {
 public:
  /// Throws InputError if `root` is neither a readable directory nor a valid archive.
  explicit FileTree(std::filesystem::path root);

  /// Returns the paths of all files relative to the root, with `/` as the separator, in natural
  /// order. The `name` parameters below are such paths.
  const std::vector<std::string>& names() const { return *names_; }
  /// Returns the contents of the file `name`.
  std::string read(const std::string& name) const;
  /// Decodes the file `name`. Throws InputError, naming the file, if it is not a valid image.
  Image read_image(const std::string& name, ColorMode mode = ColorMode::kGray) const;
  /// Returns whether `name` has an image extension or starts with an image signature.
  bool is_image(const std::string& name) const;
  /// Returns `name` prefixed with the root, as messages show it.
  std::string get_full_path(const std::string& name) const { return (root_ / name).string(); }

 private:
  std::filesystem::path root_;
  std::shared_ptr<const std::vector<std::string>> names_;
  /// Maps each name to the file's contents. Null for a directory.
  std::shared_ptr<const std::map<std::string, std::string>> archive_contents_;
};

/// Decodes the file `path`. Throws InputError, naming the file, if it is not a valid image.
Image read_image(const std::filesystem::path& path, ColorMode mode = ColorMode::kGray);

/// Returns whether `name` ends in the extension of an image format, ignoring case. This includes
/// formats that cannot be decoded, such as `.webp`.
bool has_image_extension(std::string_view name);

/// Returns whether a component of the path `name` is hidden or is operating system metadata, such
/// as `.DS_Store`, `__MACOSX` or `Thumbs.db`.
bool is_system_file(std::string_view name);

/// Returns the directory of datasets and model weights: the first that is set of `--data-dir`,
/// $FACELAB_DATA, $XDG_DATA_HOME/facelab and $HOME/.local/share/facelab.
std::filesystem::path get_default_data_directory();

}  // namespace facelab
