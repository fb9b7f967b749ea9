#include "common/support/atomic_file.h"

#include <cstring>

#include "facelab/error.h"

namespace facelab {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryNameTemplate = ".facelab-XXXXXX";

AtomicFile::AtomicFile(const fs::path& path)
    : path_(fs::absolute(path)),
      temporary_path_(path_.parent_path() / ("." + path_.filename().string() + ".part")) {
  fs::create_directories(path_.parent_path());
  stream_.open(temporary_path_, std::ios::binary);
  if (!stream_) fail("cannot write {}: {}", path_.string(), std::strerror(errno));
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(temporary_path_, ignored);
}

void AtomicFile::commit() {
  stream_.close();
  if (!stream_) fail("cannot write {}: {}", path_.string(), std::strerror(errno));
  fs::rename(temporary_path_, path_);
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string name = (parent / kTemporaryNameTemplate).string();
  if (mkdtemp(name.data()) == nullptr) {
    fail("cannot write in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void remove_temporary_directories(const fs::path& parent) {
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    const std::string name = entry.path().filename().string();
    if (name.size() == kTemporaryNameTemplate.size() && entry.is_directory() &&
        name.starts_with(kTemporaryNameTemplate.substr(0, kTemporaryNameTemplate.find('X')))) {
      fs::remove_all(entry.path());
    }
  }
}

}  // namespace facelab
