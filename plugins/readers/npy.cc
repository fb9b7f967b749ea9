#include <facelab/arrays.h>
#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/text.h>

#include <boost/locale/encoding_utf.hpp>

using namespace facelab;

namespace {

namespace fs = std::filesystem;

constexpr auto kPath = Path("path", "An `.npy` file of samples, or an `.npz` file.").required();
constexpr auto kLabels =
    Path("labels",
         "The `.npy` file of class labels or, for an `.npz` file, the name of their array.")
        .derived("in an `.npz` file, y, labels or target, or else the only vector");

/// Returns the text between `open` and `close` after `key` in `header`, which is a Python
/// dictionary literal.
std::string_view find_header_field(std::string_view header, std::string_view key, char open,
                                   char close) {
  const std::size_t key_offset = header.find(key);
  const std::size_t begin = key_offset == std::string_view::npos
                                ? key_offset
                                : header.find(open, key_offset + key.size());
  const std::size_t end = begin == std::string_view::npos ? begin : header.find(close, begin + 1);
  if (end == std::string_view::npos) refuse("the header lacks {}", key);
  return trim(header.substr(begin + 1, end - begin - 1));
}

Index parse_count(std::string_view text) {
  if (text.ends_with('L')) text.remove_suffix(1);  // Python 2's long integers.
  const double count = parse_number(trim(text)).value_or(-1);
  if (count < 0 || count > 1e10 || count != std::floor(count)) refuse("the header is corrupted");
  return static_cast<Index>(count);
}

/// Decodes null-padded strings of `item_size` bytes each, which are UTF-32 if `is_unicode`.
std::vector<std::string> decode_strings(std::string_view data, Index item_size, bool is_unicode) {
  std::vector<std::string> strings;
  for (; !data.empty(); data.remove_prefix(item_size)) {
    std::string text(data.substr(0, item_size));
    if (is_unicode) {
      std::u32string utf32(item_size / 4, 0);
      std::memcpy(utf32.data(), data.data(), item_size);
      text = boost::locale::conv::utf_to_utf<char>(utf32);
    }
    strings.emplace_back(trim(text.substr(0, text.find('\0'))));
  }
  return strings;
}

/// Parses the `contents` of an `.npy` file as the array `name`.
NamedArray parse_npy(std::string name, std::string contents) {
  static const std::map<std::string, decltype(NamedArray::read_element), std::less<>>
      element_readers = {{"f8", NamedArray::read_element_as<double>},
                         {"f4", NamedArray::read_element_as<float>},
                         {"i1", NamedArray::read_element_as<std::int8_t>},
                         {"u1", NamedArray::read_element_as<std::uint8_t>},
                         {"i2", NamedArray::read_element_as<std::int16_t>},
                         {"u2", NamedArray::read_element_as<std::uint16_t>},
                         {"i4", NamedArray::read_element_as<std::int32_t>},
                         {"u4", NamedArray::read_element_as<std::uint32_t>},
                         {"i8", NamedArray::read_element_as<std::int64_t>},
                         {"u8", NamedArray::read_element_as<std::uint64_t>},
                         {"b1", NamedArray::read_element_as<std::uint8_t>}};
  const auto owner = std::make_shared<std::string>(std::move(contents));
  const std::string_view bytes = *owner;
  if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY")) refuse("the file is not a NumPy array");
  const Index preamble_size = bytes[6] == 1 ? 10 : 12;
  const auto header_size = static_cast<Index>(
      (preamble_size == 10 ? NamedArray::read_element_as<std::uint16_t>
                           : NamedArray::read_element_as<std::uint32_t>)(&bytes[8], 0));
  if (preamble_size + header_size > bytes.size()) refuse("the file is truncated");
  const std::string_view header = bytes.substr(preamble_size, header_size);
  const std::span<char> data = std::span(*owner).subspan(preamble_size + header_size);

  const std::string_view type = find_header_field(header, "'descr'", '\'', '\'');
  const bool is_unicode = type.size() > 2 && type[1] == 'U';
  const bool is_text = is_unicode || (type.size() > 2 && type[1] == 'S');
  if (!is_text && (type.empty() || !element_readers.contains(type.substr(1)))) {
    refuse(
        "the dtype '{}' is not an integer, float32, float64 or string type. Convert it with "
        "astype(); pickled objects are never loaded",
        type);
  }
  NamedArray array{std::move(name)};
  array.is_column_major = find_header_field(header, "'fortran_order'", ':', ',') == "True";
  const Index item_size = parse_count(type.substr(2)) * (is_unicode ? 4 : 1);
  auto expected_size = static_cast<double>(item_size);
  for (const std::string& length : split(find_header_field(header, "'shape'", '(', ')'), ',')) {
    if (trim(length).empty()) continue;
    expected_size *= static_cast<double>(array.shape.emplace_back(parse_count(length)));
  }
  if (expected_size != static_cast<double>(data.size()) || item_size == 0) {
    refuse("the file is truncated or corrupted: it has {} bytes of values; expected {}",
           data.size(), expected_size);
  }
  const Index word_size = is_unicode ? 4 : is_text ? 1 : item_size;
  for (Index offset = 0; type[0] == '>' && offset < data.size(); offset += word_size) {
    std::ranges::reverse(data.subspan(offset, word_size));
  }
  if (is_text) {
    array.strings = decode_strings({data.data(), data.size()}, item_size, is_unicode);
  } else {
    array.read_element = element_readers.at(std::string(type.substr(1)));
    array.data = {owner, data.data()};
    array.white = type.ends_with("u1") ? 255 : type.ends_with("b1") ? 1 : 0;
    array.is_uint8 = type.ends_with("u1");
  }
  return array;
}

/// Like parse_npy(), but prefixes error messages with `path`.
NamedArray parse_npy_file(const fs::path& path, std::string name, std::string contents) {
  try {
    return parse_npy(std::move(name), std::move(contents));
  } catch (const InputError& error) {
    refuse("{}: {}.", path.string(), error.what());
  }
}

Collection read(const Settings& settings) {
  const fs::path path = settings[kPath];
  const std::optional<fs::path> labels_path = settings.find(kLabels);
  std::optional<std::string> labels_name;
  std::vector<NamedArray> arrays;
  if (to_lowercase(path.extension().string()) == ".npz") {
    const FileTree archive(path);
    for (const std::string& name : archive.names()) {
      const std::string stem = fs::path(name).stem().string();
      try {
        arrays.push_back(parse_npy(stem, archive.read(name)));
      } catch (const InputError& error) {
        arrays.push_back(
            {.name = stem, .unreadable_reason = error.what(), .might_be_labels = true});
      }
    }
    if (labels_path) labels_name = labels_path->filename().string();
  } else {
    arrays.push_back(parse_npy_file(path, "samples", read_file(path)));
    if (labels_path) {
      arrays.push_back(
          parse_npy_file(*labels_path, labels_name.emplace("labels"), read_file(*labels_path)));
    } else if (!settings.has(kMatrixClassColumn)) {
      refuse(
          "{}: specify the .npy file of its class labels as 'labels', or the column that contains "
          "them as 'class_column'.",
          path.string());
    }
  }
  return make_collection(arrays, path.string(), labels_name, settings, false);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "npy",
          .summary = "Samples and labels in NumPy files",
          .manual =
              "The samples are the rows or the columns of a matrix, or a stack of images. "
              "Flattened images are in row-major order, as NumPy stores them.",
          .parameters = {kPath, kLabels, kMatrixClassColumn, kSamplesArrayName, kSamplesAxis,
                         kImageSize},
          .role = Reader{read}};
}
