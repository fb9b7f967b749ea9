#pragma once

#include <map>
#include <string>
#include <vector>

namespace facelab {

/// Matches the paths in a user's file with the names of samples. Either may have more leading
/// directories than the other, and either slash as its separator.
class PathIndex {
 public:
  /// Registers `path` under `index`. Returns false if it is registered already.
  bool add(const std::string& path, std::size_t index);

  /// Returns the indices of the registered paths that equal `path`; or else of those that end in
  /// it; or else of the longest in which it ends. More than one means that `path` is ambiguous.
  std::vector<std::size_t> find_matches(const std::string& path) const;

 private:
  // Reversed, so that paths with a common suffix are adjacent.
  std::multimap<std::string, std::size_t> indices_by_reversed_path_;
};

}  // namespace facelab
