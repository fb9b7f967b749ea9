#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace facelab {

/// A 128-bit content hash (XXH3), which identifies the sequence of values that was hashed.
struct Key {
  std::array<std::uint64_t, 2> words{};

  /// Returns the hash of this key followed by `bytes`.
  Key with_bytes(std::span<const std::byte> bytes) const;
  std::string hex() const;
  auto operator<=>(const Key&) const = default;

  /// Returns the hash of this key followed by `parts`: strings, numbers, keys, or vectors of
  /// numbers or keys.
  template <class... Parts>
  Key with(const Parts&... parts) const {
    Key key = *this;
    ((key = key.with_bytes(to_bytes(parts))), ...);
    return key;
  }

 private:
  template <class T>
  static std::span<const std::byte> to_bytes(const T& part) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return std::as_bytes(std::span(std::string_view(part)));
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Key>) {
      return std::as_bytes(std::span(&part, 1));
    } else {
      return std::as_bytes(std::span(part));
    }
  }
};

/// Hashes the contents of a file. Throws if it cannot be read.
Key hash_file(const std::filesystem::path& path);

/// Hashes a file, or the relative paths and contents of all files under a directory. Returns the
/// zero key if `path` is neither. The result is cached until clear_path_hash_cache(). Thread-safe.
Key hash_path(const std::filesystem::path& path);
void clear_path_hash_cache();

/// Returns the hash of the object code that computes results. It excludes the report and the
/// commands, so a change to those leaves stored results valid. cmake/engine-key.cmake defines it.
Key engine_key();

}  // namespace facelab
