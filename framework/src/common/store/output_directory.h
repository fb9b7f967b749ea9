#pragma once

#include "common/domain/shard.h"
#include "common/store/store.h"

namespace facelab {

std::string get_store_name(Shard shard = {});
/// Whether `name` is the file name of a shard's store, rather than of a whole run's.
bool is_shard_store(std::string_view name);

/// Exclusive write access to one store in an output directory. Shards may share a directory.
class OutputDirectory {
 public:
  /// Creates the directory if necessary. Refuses one that contains only files that facelab did not
  /// write, is not writable, or is in use by another run.
  explicit OutputDirectory(std::filesystem::path path, Shard shard = {});
  ~OutputDirectory();
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  Store& store() { return *store_; }

 private:
  std::filesystem::path path_;
  int lock_descriptor_ = -1;
  std::unique_ptr<Store> store_;
};

}  // namespace facelab
