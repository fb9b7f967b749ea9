#include "common/support/key.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include "facelab/error.h"

namespace facelab {
namespace {

std::mutex path_hash_mutex;
std::map<std::filesystem::path, Key> path_hash_cache;

}  // namespace

Key Key::with_bytes(std::span<const std::byte> bytes) const {
  const XXH128_hash_t bytes_hash = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<std::uint64_t, 4> combined = {words[0], words[1], bytes_hash.low64,
                                                 bytes_hash.high64};
  const XXH128_hash_t hash = XXH3_128bits(combined.data(), sizeof combined);
  return {{hash.low64, hash.high64}};
}

std::string Key::hex() const { return fmt::format("{:016x}{:016x}", words[0], words[1]); }

Key hash_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Key key;
  for (std::array<char, 1 << 16> chunk; file.read(chunk.data(), chunk.size()).gcount() > 0;) {
    key = key.with(std::string_view(chunk.data(), file.gcount()));
  }
  if (!file.eof()) fail("cannot read {}", path.string());
  return key;
}

Key hash_path(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const std::lock_guard lock(path_hash_mutex);
  if (path_hash_cache.contains(path)) return path_hash_cache.at(path);
  Key key = fs::is_regular_file(path) ? hash_file(path) : Key();
  if (fs::is_directory(path)) {
    std::set<fs::path> files;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file()) files.insert(entry.path());
    }
    for (const fs::path& file : files) {
      key = key.with(file.lexically_relative(path).string(), hash_file(file));
    }
  }
  return path_hash_cache[path] = key;
}

void clear_path_hash_cache() {
  const std::lock_guard lock(path_hash_mutex);
  path_hash_cache.clear();
}

}  // namespace facelab
