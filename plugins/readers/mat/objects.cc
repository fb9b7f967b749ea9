// A version 5 MAT-file is a header followed by one data element per variable, optionally
// compressed. An element consists of a tag (type and size) and data. A variable's data is a
// sequence of subelements.

#include "objects.h"

#include <facelab/error.h>
#include <facelab/files.h>
#include <facelab/text.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>

using namespace facelab;

namespace {

constexpr std::size_t kHeaderSize = 128;
// The header field that contains the file offset of the objects' data (the subsystem data).
constexpr std::size_t kObjectDataOffset = 116;
constexpr std::uint32_t kCompressedType = 15;
constexpr char kOpaqueClass = 17;
constexpr std::uint32_t kMaxNameSize = 1 << 16;

/// Returns the integer at `offset`, or 0 if that is out of range.
std::uint32_t read_uint32(std::string_view bytes, std::size_t offset) {
  return offset + 4 > bytes.size()
             ? 0
             : static_cast<std::uint32_t>(
                   NamedArray::read_element_as<std::uint32_t>(&bytes[offset], 0));
}

/// Removes the next subelement from `bytes`, and returns its data. In the small data element
/// format, up to four bytes of data are stored in the tag.
std::string_view consume_element(std::string_view& bytes) {
  if (bytes.size() < 8) return {};
  const std::size_t small_element_size = read_uint32(bytes, 0) >> 16;
  const std::string_view data = small_element_size > 0 ? bytes.substr(4, small_element_size)
                                                       : bytes.substr(8, read_uint32(bytes, 4));
  bytes.remove_prefix(
      std::min(bytes.size(), small_element_size > 0 ? 8 : 8 + (data.size() + 7) / 8 * 8));
  return data;
}

/// Returns a placeholder if `element` is an object, and nullopt otherwise. An object's subelements
/// start with its flags, its name, `MCOS` and its class name.
std::optional<NamedArray> parse_object(std::string_view element, const std::string& file_name) {
  std::string prefix(512, '\0');
  if (read_uint32(element, 0) == kCompressedType) {
    uLongf size = prefix.size();  // zlib stops when the buffer is full.
    uncompress(reinterpret_cast<Bytef*>(prefix.data()), &size,
               reinterpret_cast<const Bytef*>(element.data()) + 8, element.size() - 8);
    element = prefix;
  }
  element.remove_prefix(8);
  if (!consume_element(element).starts_with(kOpaqueClass)) {
    // Bound the sizes of the dimensions and of the name: matio allocates and zeroes whatever they
    // specify.
    for (int i = 0; i < 2; ++i, consume_element(element)) {
      if (read_uint32(element, 0) >> 16 == 0 && read_uint32(element, 4) > kMaxNameSize)
        refuse("{}: the file is corrupted.", file_name);
    }
    return std::nullopt;
  }
  const std::string name = normalize_unicode(consume_element(element));
  consume_element(element);
  return make_unreadable_array(name, normalize_unicode(consume_element(element)));
}

}  // namespace

NamedArray make_unreadable_array(const std::string& name, const std::string& class_name) {
  const char* conversion =
      class_name == "table"
          ? "table2array() for its numbers, and cellstr() for its classes, or use writetable()"
          : "cellstr() or double()";
  return {.name = name,
          .unreadable_reason = fmt::format("a MATLAB {}; save it after {}", class_name, conversion),
          .might_be_labels = true};
}

FilteredMatFile::FilteredMatFile(const std::string& original_path) : path(original_path) {
  std::string header(kHeaderSize, '\0');
  std::ifstream(original_path, std::ios::binary).read(header.data(), kHeaderSize);
  if (!header.ends_with("\1IM")) return;  // Only version 5 on little-endian machines.

  const std::string contents = read_file(original_path);
  std::vector<std::string_view> kept_elements = {std::string_view(contents).substr(0, kHeaderSize)};
  for (std::size_t offset = kHeaderSize; offset + 8 <= contents.size();) {
    const std::string_view element = std::string_view(contents).substr(
        offset, std::size_t{8} + read_uint32(contents, offset + 4));
    if (std::optional<NamedArray> object = parse_object(element, original_path)) {
      objects.push_back(std::move(*object));
    } else if (offset != read_uint32(contents, kObjectDataOffset)) {
      kept_elements.push_back(element);
    }
    offset += element.size();
  }
  if (objects.empty()) return;
  copy_descriptor_ = memfd_create("mat", MFD_CLOEXEC);
  path = fmt::format("/proc/self/fd/{}", copy_descriptor_);
  std::ofstream copy(path, std::ios::binary);
  for (const std::string_view element : kept_elements) copy << element;
  if (!copy.flush())
    refuse("{}: there is not enough memory for a copy of the file.", original_path);
}

FilteredMatFile::~FilteredMatFile() {
  if (copy_descriptor_ >= 0) close(copy_descriptor_);
}
