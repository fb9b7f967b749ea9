#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace facelab {

/// Identifies an array in NamedArrays and fixes its element type. Both `key` and `Element` are part
/// of the store format, so neither may change once it is released.
template <class Element>
  requires std::is_arithmetic_v<Element>
struct ArrayName {
  std::string_view key;
};

/// Numeric arrays by name. They are held as bytes, so the store reads and writes them without
/// knowing their names or element types. An absent array and an empty one are equivalent.
class NamedArrays {
 public:
  struct Entry {
    std::string key;
    std::vector<std::uint8_t> bytes;
  };

  /// Returns a view that is valid until this array is set again. The lookup is a linear search, so
  /// call it outside loops over elements.
  template <class Element>
  std::span<const Element> get(ArrayName<Element> name) const {
    const std::span<const std::uint8_t> bytes = get_bytes(name.key);
    return {reinterpret_cast<const Element*>(bytes.data()), bytes.size() / sizeof(Element)};
  }

  template <class Element>
  void set(ArrayName<Element> name, std::span<const std::type_identity_t<Element>> values) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    set_bytes(name.key, {bytes, bytes + values.size_bytes()});
  }

  /// The untyped interface, for serialization. No entry is empty.
  const std::vector<Entry>& entries() const { return entries_; }
  void set_bytes(std::string_view key, std::vector<std::uint8_t> bytes);

 private:
  std::span<const std::uint8_t> get_bytes(std::string_view key) const;

  std::vector<Entry> entries_;
};

}  // namespace facelab
