#include "common/store/output_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <cstring>

#include "common/support/atomic_file.h"
#include "facelab/error.h"
#include "facelab/files.h"

namespace facelab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLockPrefix = ".facelab-lock-";

void check_ownership(const fs::path& directory) {
  std::string foreign_file;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(kLockPrefix) || name == get_store_name() || is_shard_store(name)) {
      return;
    }
    if (!is_system_file(name)) foreign_file = name;
  }
  if (!foreign_file.empty()) {
    refuse(
        "{}: the output directory contains files that are not facelab's, such as '{}'. Specify a "
        "new or empty directory with --out.",
        directory.string(), foreign_file);
  }
}

}  // namespace

std::string get_store_name(Shard shard) {
  return shard.is_whole_run() ? "store.sqlite"
                              : fmt::format("shard-{}-of-{}.sqlite", shard.index, shard.count);
}

bool is_shard_store(std::string_view name) {
  return name.starts_with("shard-") && name.ends_with(".sqlite");
}

OutputDirectory::OutputDirectory(fs::path path, Shard shard) : path_(std::move(path)) {
  check_ownership(path_);
  std::error_code error;
  fs::create_directories(path_, error);
  const fs::path lock_file = path_ / (std::string(kLockPrefix) + get_store_name(shard));
  lock_descriptor_ = open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_descriptor_ < 0) {
    refuse("{}: cannot write to the output directory: {}.", path_.string(),
           error ? error.message() : std::strerror(errno));
  }
  // A POSIX record lock works on network file systems, and forked workers do not inherit it.
  if (lockf(lock_descriptor_, F_TLOCK, 0) != 0) {
    const int lock_error = errno;
    close(lock_descriptor_);
    if (lock_error == EAGAIN || lock_error == EACCES) {
      refuse(
          "{}: the output directory is in use by another run. Wait for it, or specify another "
          "directory with --out.",
          path_.string());
    }
    refuse(
        "{}: this file system cannot lock files ({}), which the store requires. Specify a "
        "directory on another file system with --out, or mount this one with locking (on Lustre, "
        "'flock').",
        path_.string(), std::strerror(lock_error));
  }
  if (shard.is_whole_run()) remove_temporary_directories(path_);
  store_ = std::make_unique<Store>(path_ / get_store_name(shard), Store::Access::kWrite);
}

OutputDirectory::~OutputDirectory() {
  store_.reset();
  close(lock_descriptor_);
}

}  // namespace facelab
