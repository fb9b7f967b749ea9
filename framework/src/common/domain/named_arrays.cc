#include "common/domain/named_arrays.h"

#include <algorithm>

namespace facelab {

void NamedArrays::set_bytes(std::string_view key, std::vector<std::uint8_t> bytes) {
  std::erase_if(entries_, [key](const Entry& entry) { return entry.key == key; });
  if (!bytes.empty()) entries_.push_back({std::string(key), std::move(bytes)});
}

std::span<const std::uint8_t> NamedArrays::get_bytes(std::string_view key) const {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  return entry != entries_.end() ? std::span(entry->bytes) : std::span<const std::uint8_t>();
}

}  // namespace facelab
