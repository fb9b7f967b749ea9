#include "facelab/files.h"

#include <zlib.h>

#include <cstring>
#include <fstream>
#include <set>

#include "facelab/error.h"
#include "facelab/huge_pages.h"
#include "facelab/text.h"
#include "sdk/io/modules.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

std::string read_file_prefix(const fs::path& path, std::uint64_t byte_count) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  bytes.resize_and_overwrite(byte_count, [&](char* buffer, std::size_t /*size*/) {
    prefer_huge_pages(buffer, byte_count);
    return file.read(buffer, static_cast<std::streamsize>(byte_count)).gcount();
  });
  if (!file.is_open() || file.bad()) refuse("{}: {}", path.string(), std::strerror(errno));
  return bytes;
}

/// Appends the files under `directory` to `names`, each with `prefix`. Follows symbolic links to
/// directories, and uses `ancestors` to break cycles.
void list_directory(const fs::path& directory, const std::string& prefix,
                    std::set<fs::path> ancestors, std::vector<std::string>& names) {
  if (!ancestors.insert(fs::canonical(directory)).second) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = prefix + entry.path().filename().string();
    if (entry.is_directory()) {
      list_directory(entry.path(), name + "/", ancestors, names);
    } else if (entry.is_regular_file() || entry.is_symlink()) {
      names.push_back(name);
    }
  }
}

Image decode_image_file(std::string_view bytes, const std::string& name, ColorMode mode) {
  try {
    return decode_image(bytes, mode);
  } catch (const InputError& error) {
    refuse("{}: cannot read this image: {}.", name, error.what());
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  if (error && fs::is_directory(path))
    refuse("{}: expected a file, but this is a directory", path.string());
  if (error) refuse("{}: {}", path.string(), error.message());
  if (size > max_bytes)
    refuse("{}: the size of {} bytes exceeds the limit of {}", path.string(), size, max_bytes);
  return read_file_prefix(path, size);
}

std::string read_decompressed(const fs::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file || gzdirect(file.get()) != 0) return read_file(path);
  std::string bytes;
  std::string buffer(1 << 20, '\0');
  for (int read_count = 0; (read_count = gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
    if (bytes.size() + read_count > kMaxGzipOutputBytes) {
      refuse("{}: the decompressed size exceeds the limit of {} bytes.", path.string(),
             kMaxGzipOutputBytes);
    }
    bytes.append(buffer, 0, read_count);
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) refuse("{}: the gzip file is truncated or corrupted.", path.string());
  return bytes;
}

fs::path get_default_data_directory() {
  for (const auto& [variable, subdirectory] : {std::pair("FACELAB_DATA", ""),
                                               {"XDG_DATA_HOME", "facelab"},
                                               {"HOME", ".local/share/facelab"}}) {
    const char* directory = std::getenv(variable);
    if (directory != nullptr && *directory != '\0')
      return *subdirectory != '\0' ? fs::path(directory) / subdirectory : directory;
  }
  return ".local/share/facelab";
}

Image read_image(const fs::path& path, ColorMode mode) {
  return decode_image_file(read_file(path), path.string(), mode);
}

bool has_image_extension(std::string_view name) {
  static const std::set<std::string> extensions = {".pgm",  ".ppm",  ".pnm",  ".pbm",  ".png",
                                                   ".jpg",  ".jpeg", ".gif",  ".bmp",  ".tif",
                                                   ".tiff", ".webp", ".heic", ".avif", ".raw"};
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && extensions.contains(to_lowercase(name.substr(dot)));
}

bool is_system_file(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](const std::string& component) {
    return component.starts_with('.') || component == "__MACOSX" || component == "@eaDir" ||
           to_lowercase(component) == "thumbs.db";
  });
}

FileTree::FileTree(fs::path root) : root_(std::move(root)) {
  std::vector<std::string> names;
  if (fs::is_directory(root_)) {
    try {
      list_directory(root_, "", {}, names);
    } catch (const fs::filesystem_error& error) {
      refuse("{}: {}", error.path1().string(), error.code().message());
    }
  } else if (fs::is_regular_file(root_)) {
    auto files = std::make_shared<std::map<std::string, std::string>>();
    FACELAB_FROM_MODULE("archives", facelab_extract_archive)(root_.string(), *files);
    for (const auto& [name, bytes] : *files) names.push_back(name);
    archive_contents_ = std::move(files);
  } else {
    refuse("{}: there is no such directory or archive", root_.string());
  }
  std::ranges::sort(names, natural_less);
  names_ = std::make_shared<const std::vector<std::string>>(std::move(names));
}

std::string FileTree::read(const std::string& name) const {
  if (!archive_contents_) return read_file(root_ / name);
  const auto found = archive_contents_->find(name);
  if (found == archive_contents_->end())
    refuse("{}: there is no such file in the archive", get_full_path(name));
  return found->second;
}

Image FileTree::read_image(const std::string& name, ColorMode mode) const {
  return decode_image_file(read(name), get_full_path(name), mode);
}

bool FileTree::is_image(const std::string& name) const {
  if (has_image_extension(name)) return true;
  if (archive_contents_) return looks_like_image(archive_contents_->at(name));
  return fs::is_regular_file(root_ / name) && looks_like_image(read_file_prefix(root_ / name, 32));
}

}  // namespace facelab
