#include "common/path_index.h"

#include <algorithm>
#include <filesystem>

#include "facelab/text.h"

namespace facelab {
namespace {

/// Normalizes and reverses `path`. Every component of the result is followed by a slash.
std::string reverse_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  path = "/" +
         std::filesystem::path(normalize_unicode(path)).lexically_normal().relative_path().string();
  return {path.rbegin(), path.rend()};
}

}  // namespace

bool PathIndex::add(const std::string& path, std::size_t index) {
  const auto entry = indices_by_reversed_path_.emplace(reverse_path(path), index);
  return entry == indices_by_reversed_path_.begin() || std::prev(entry)->first != entry->first;
}

std::vector<std::size_t> PathIndex::find_matches(const std::string& path) const {
  std::vector<std::size_t> matches;
  const auto add_matches = [&](const std::string& key, bool allows_longer_paths) {
    for (auto entry = indices_by_reversed_path_.lower_bound(key);
         entry != indices_by_reversed_path_.end() &&
         (allows_longer_paths ? entry->first.starts_with(key) : entry->first == key);
         ++entry)
      matches.push_back(entry->second);
  };
  std::string key = reverse_path(path);
  if (key.size() > 1) add_matches(key, !indices_by_reversed_path_.contains(key));
  for (; matches.empty() && key.size() > 1; key.resize(key.rfind('/', key.size() - 2) + 1))
    add_matches(key, false);
  return matches;
}

}  // namespace facelab
