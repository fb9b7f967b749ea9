#pragma once

#include <string>
#include <string_view>

namespace facelab {

/// Serializes `value` as CBOR, for the types that encoding.cc instantiates. Members have the keys
/// in stored_fields.h, and vectors of numbers are little-endian byte strings.
template <class T>
std::string encode(const T& value);

/// The inverse of encode(), which also migrates earlier formats. Refuses damaged `bytes`.
template <class T>
T decode(std::string_view bytes);

}  // namespace facelab
