#include "common/store/encoding.h"

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "common/store/stored_fields.h"
#include "facelab/error.h"

static_assert(std::endian::native == std::endian::little);

template <class Number>
  requires std::is_arithmetic_v<Number>
struct nlohmann::adl_serializer<std::vector<Number>> {
  static void to_json(json& value, const std::vector<Number>& numbers) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
    value = json::binary({bytes, bytes + numbers.size() * sizeof(Number)});
  }

  static void from_json(const json& value, std::vector<Number>& numbers) {
    const json::binary_t& bytes = value.get_binary();
    numbers.resize(bytes.size() / sizeof(Number));
    std::copy_n(bytes.data(), numbers.size() * sizeof(Number),
                reinterpret_cast<std::uint8_t*>(numbers.data()));
  }
};

namespace facelab {

namespace {

template <class Member>
bool is_empty_range(const Member& member) {
  if constexpr (std::ranges::sized_range<Member>) return std::ranges::empty(member);
  return false;
}

/// Adds the stored fields of `value` to `object`, except strings and lists that are empty and
/// default to empty.
template <Stored Type>
void write_fields(nlohmann::json& object, const Type& value) {
  static const Type defaults{};
  const auto write_field = [&](const auto& field) {
    if (!is_empty_range(value.*field.member) || !is_empty_range(defaults.*field.member))
      object[field.key] = value.*field.member;
  };
  std::apply([&](const auto&... fields) { (write_field(fields), ...); }, kStoredFields<Type>);
}

template <Stored Type>
void read_fields(const nlohmann::json& object, Type& value) {
  if (!object.is_object())
    refuse("the stored data is damaged (expected an object; got {}).", object.type_name());
  const auto read_field = [&](const auto& field) {
    if (const auto found = object.find(field.key); found != object.end())
      found->get_to(value.*field.member);
  };
  std::apply([&](const auto&... fields) { (read_field(fields), ...); }, kStoredFields<Type>);
}

}  // namespace

template <Stored Type>
void to_json(nlohmann::json& object, const Type& value) {
  object = nlohmann::json::object();
  if constexpr (std::is_same_v<Type, VerificationCounts>) {
    if (!value.false_accepts.empty() && std::in_range<std::uint32_t>(value.impostor_count)) {
      object[kNarrowFalseAcceptsKey] = IndexList(std::from_range, value.false_accepts);
      return write_fields(object, VerificationCounts{{}, value.impostor_count});
    }
  }
  write_fields(object, value);
  if constexpr (std::is_same_v<Type, Record>) {
    write_fields(object, value.fit);
    write_fields(object, value.timings);
    for (const auto& [key, bytes] : value.arrays.entries())
      object[key] = nlohmann::json::binary(bytes);
  }
}

template <Stored Type>
void from_json(const nlohmann::json& object, Type& value) {
  read_fields(object, value);
  if constexpr (std::is_same_v<Type, VerificationCounts>) {
    if (const auto found = object.find(kNarrowFalseAcceptsKey); found != object.end())
      value.false_accepts.assign_range(found->template get<IndexList>());
  }
  if constexpr (std::is_same_v<Type, Record>) {
    read_fields(object, value.fit);
    read_fields(object, value.timings);
    for (auto item = object.begin(); item != object.end(); ++item) {
      if (item->is_binary()) value.arrays.set_bytes(item.key(), item->get_binary());
    }
  }
}

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

template <class T>
T decode(std::string_view bytes) {
  try {
    const nlohmann::json stored = nlohmann::json::from_cbor(bytes);
    T value = stored.get<T>();
    if constexpr (std::is_same_v<T, Manifest> || std::is_same_v<T, SavedModel>) migrate(value);
    if constexpr (std::is_same_v<T, Record>) {
      const nlohmann::json& scores = stored.at("verification");
      if (scores.contains("genuine")) value.verification = migrate(scores.get<BinnedScores>());
    }
    return value;
  } catch (const nlohmann::json::exception& error) {
    refuse("the stored data is damaged ({}).", error.what());
  }
}

template std::string encode(const Manifest&);
template std::string encode(const Record&);
template std::string encode(const Artifacts&);
template std::string encode(const SavedModel&);
template std::string encode(const CacheRevision&);
template std::string encode(const std::vector<FileHashes>&);
template Manifest decode(std::string_view);
template Record decode(std::string_view);
template Artifacts decode(std::string_view);
template SavedModel decode(std::string_view);
template CacheRevision decode(std::string_view);
template std::vector<FileHashes> decode(std::string_view);

}  // namespace facelab
