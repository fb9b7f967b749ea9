#include <facelab/arrays.h>
#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/text.h>

using namespace facelab;

namespace {

namespace fs = std::filesystem;

constexpr auto kPath =
    Path("path",
         "An IDX file of samples, or a directory of such files. Each may be gzip-compressed.")
        .required();
constexpr auto kLabels =
    Path("labels", "The IDX file of class labels.")
        .derived("the file whose name has `labels-idx1` instead of `images-idx3`");

/// Reads an IDX file: two zero bytes, a type code, the number of axes, the length of each axis, and
/// the values. All numbers are big-endian.
NamedArray read_idx_array(const fs::path& file) {
  struct ElementType {
    Index size;
    decltype(NamedArray::read_element) read_element;
  };
  static const std::map<char, ElementType> types = {
      {8, {1, NamedArray::read_element_as<std::uint8_t>}},
      {9, {1, NamedArray::read_element_as<std::int8_t>}},
      {11, {2, NamedArray::read_element_as<std::int16_t>}},
      {12, {4, NamedArray::read_element_as<std::int32_t>}},
      {13, {4, NamedArray::read_element_as<float>}},
      {14, {8, NamedArray::read_element_as<double>}}};
  const auto owner = std::make_shared<std::string>(read_decompressed(file));
  std::string& bytes = *owner;
  if (bytes.size() < 4 || bytes[0] != 0 || bytes[1] != 0 || !types.contains(bytes[2]) ||
      bytes[3] < 1 || bytes[3] > 4) {
    refuse("{}: this is not an IDX file of one to four axes.", file.string());
  }
  const ElementType type = types.at(bytes[2]);
  const Index data_offset = 4 + 4 * static_cast<Index>(static_cast<unsigned char>(bytes[3]));
  if (bytes.size() < data_offset) refuse("{}: the file is truncated.", file.string());
  NamedArray array{.name = file.filename().string(),
                   .is_column_major = false,
                   .data = {owner, bytes.data() + data_offset},
                   .read_element = type.read_element,
                   .white = bytes[2] == 8 ? 255.0F : 0,
                   .is_uint8 = bytes[2] == 8};
  auto expected_size = static_cast<double>(type.size);
  for (Index offset = 4; offset < data_offset; offset += 4) {
    std::reverse(&bytes[offset], &bytes[offset + 4]);
    const double length = NamedArray::read_element_as<std::uint32_t>(&bytes[offset], 0);
    array.shape.push_back(static_cast<Index>(length));
    expected_size *= length;
  }
  if (expected_size != static_cast<double>(bytes.size() - data_offset)) {
    refuse("{}: the file is truncated or corrupted: it has {} bytes of values; expected {}.",
           file.string(), bytes.size() - data_offset, expected_size);
  }
  for (Index offset = data_offset; type.size > 1 && offset < bytes.size(); offset += type.size) {
    std::reverse(&bytes[offset], &bytes[offset + type.size]);
  }
  return array;
}

Collection read_samples_and_labels(const fs::path& samples_path,
                                   const std::optional<fs::path>& specified_labels) {
  std::string name = samples_path.filename().string();
  const std::size_t offset = name.find("images");
  if (!specified_labels &&
      (offset == std::string::npos || name.substr(offset + 6).find("idx3") != 1)) {
    refuse("{}: specify the IDX file of its class labels as 'labels'.", samples_path.string());
  }
  const fs::path labels_path =
      specified_labels ? *specified_labels
                       : samples_path.parent_path() /
                             name.replace(offset + 10, 1, "1").replace(offset, 6, "labels");
  std::vector<NamedArray> arrays = {read_idx_array(samples_path), read_idx_array(labels_path)};
  arrays[0].name = "samples";
  arrays[1].name = "labels";
  Collection collection = make_collection(arrays, samples_path.string(), "labels",
                                          Settings().with(kSamplesAxis.name, "first"), false);
  if (!specified_labels)
    collection.inferred_settings.push_back("classes from " + labels_path.filename().string());
  return collection;
}

/// Reads every image file in `directory`. The text before `-images` in its name becomes the
/// attribute `part`, except that MNIST's `t10k` becomes `test`.
Collection read_directory(const fs::path& directory) {
  std::map<std::string, fs::path, std::greater<>> files;  // `train` comes before `test`.
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename().string();
    const std::string part = name.substr(0, name.find("-images"));
    if (part == name || is_system_file(name)) continue;
    fs::path& file = files[part == "t10k" ? "test" : part];
    if (file.empty() || entry.path() < file) file = entry.path();  // Prefers `x` to `x.gz`.
  }
  if (files.empty())
    refuse("{}: the directory has no file with a name like train-images-idx3-ubyte.",
           directory.string());
  Collection combined;
  std::map<Index, Collection, std::greater<>> parts_by_start;
  for (const auto& [part, file] : files) {
    Collection part_collection = read_samples_and_labels(file, std::nullopt);
    if (!part_collection.image) refuse("{}: the file contains no images.", file.string());
    parts_by_start[combined.samples.size()] = {
        .samples = {}, .image = part_collection.image, .color_image = part_collection.color_image};
    for (Collection::Sample& sample : part_collection.samples) {
      sample.attributes["part"] = part;
      combined.samples.push_back({part + " " + sample.name, std::move(sample.attributes)});
    }
  }
  combined.set_image_reader([parts_by_start](Index i, ColorMode mode) {
    const auto& [start_index, part] = *parts_by_start.lower_bound(i);
    return (mode == ColorMode::kRgb ? part.color_image : part.image)(i - start_index);
  });
  return combined;
}

Collection read(const Settings& settings) {
  const fs::path path = settings[kPath];
  if (!fs::is_directory(path)) return read_samples_and_labels(path, settings.find(kLabels));
  if (settings.has(kLabels))
    refuse("{}: 'labels' applies only to a single file, but this is a directory.", path.string());
  return read_directory(path);
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "idx",
      .summary = "Samples and labels in IDX format, as in MNIST",
      .manual =
          "If `path` is a directory, the samples of `train-images-idx3-ubyte` and "
          "`t10k-images-idx3-ubyte` get the attribute `part`, with the values `train` and `test`.",
      .parameters = {kPath, kLabels},
      .role = Reader{read}};
}
