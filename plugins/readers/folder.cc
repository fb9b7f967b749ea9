#include <facelab/files.h>
#include <facelab/name_pattern.h>
#include <facelab/plugin.h>
#include <facelab/text.h>

#include <ranges>
#include <set>

using namespace facelab;

namespace {

constexpr auto kPath = Path("path",
                            "A directory, or a zip or tar archive. A map from names to paths "
                            "concatenates them, and sets the attribute `part` to the name.")
                           .required();
constexpr auto kPattern =
    Text("pattern",
         "Extracts the class and other attributes from each path, as in `{class}/{session}_*`.")
        .derived("one subdirectory per class");
constexpr auto kRawSize = Text("raw_size",
                               "Width x height of headerless `.raw` files, which contain one 8-bit "
                               "plane (grayscale) or three (red, green and blue).")
                              .matching(kSizePattern, "768x576");

struct ImageFile {
  FileTree tree;
  std::string name;
};

/// Returns the directory part of `name`, with its trailing `/`, or an empty string.
std::string get_parent_directory(const std::string& name) {
  return name.substr(0, name.rfind('/') + 1);
}

std::string get_lowercase_extension(const std::string& name) {
  return to_lowercase(std::filesystem::path(name).extension().string());
}

Image read_raw_image(const ImageFile& file, const std::string& size, ColorMode mode) {
  const auto [width, height] = parse_size(size);
  const std::string bytes = file.tree.read(file.name);
  const Index plane_count = bytes.size() / (width * height);
  if ((plane_count != 1 && plane_count != 3) || bytes.size() % (width * height) != 0) {
    refuse("{}: the file has {} bytes, which is not one or three planes of {}.",
           file.tree.get_full_path(file.name), bytes.size(), size);
  }
  Image image{.pixels = arma::fmat(width, height * plane_count), .channels = plane_count};
  bytes_to_floats(reinterpret_cast<const std::uint8_t*>(bytes.data()), image.pixels.memptr(),
                  bytes.size());
  if (mode == ColorMode::kGray) image.convert_to_grayscale();
  image.quantize();
  return image;
}

/// Finds the images in one directory or archive, and appends them to `collection` and `files`.
class ImageScanner {
 public:
  ImageScanner(const std::filesystem::path& root, std::string part, Collection& collection,
               std::vector<ImageFile>& files)
      : tree_(root), part_(std::move(part)), collection_(collection), files_(files) {
    std::set<std::string> image_extensions;
    std::vector<std::string> other_names;
    for (const std::string& name : tree_.names()) {
      const bool is_image = !is_system_file(name) && tree_.is_image(name);
      (is_image ? image_names_ : other_names).push_back(name);
      if (is_image) image_extensions.insert(get_lowercase_extension(name));
    }
    for (const std::string& name : other_names) {
      // A file that has the images' extension but no image signature is a corrupted image. It is
      // kept so that decoding reports it, and it is not skipped silently.
      const bool is_corrupted =
          !is_system_file(name) && image_extensions.contains(get_lowercase_extension(name)) &&
          (!get_lowercase_extension(name).empty() || tree_.read(name).empty());
      is_corrupted ? image_names_.push_back(name) : skip_file(name);
    }
    if (image_names_.empty()) {
      refuse("{}: there are no images among its {}{}{}.", root.string(),
             pluralize(other_names.size(), "file"), other_names.empty() ? "" : ": ",
             join_truncated(other_names, 3));
    }
    std::ranges::sort(image_names_, natural_less);
  }

  /// Adds the images that match `pattern_text`, with its fields as their attributes.
  void add_by_pattern(const std::string& pattern_text) {
    const NamePattern pattern(pattern_text);
    const std::size_t initial_file_count = files_.size();
    bool has_warned = false;
    for (const std::string& name : image_names_) {
      const std::optional<NamePattern::Match> match = pattern.match(name);
      if (!match) {
        skip_file(name);
        continue;
      }
      add_sample(name, match->fields);
      if (!match->alternative_fields || has_warned) continue;
      const auto [lazy_field, greedy_field] =
          std::ranges::mismatch(match->fields, *match->alternative_fields);
      const std::string ambiguity =
          fmt::format("in {}, {{{}}} could be '{}' or '{}'", name, lazy_field->first,
                      lazy_field->second, greedy_field->second);
      if (!pattern.has_file_name_wildcard())
        refuse("{}. Make the pattern '{}' more specific.", ambiguity, pattern_text);
      collection_.warnings.push_back(ambiguity + "; the first is used");
      has_warned = true;
    }
    if (files_.size() == initial_file_count) {
      refuse("{}: the pattern '{}' matches none of its images, such as {}.",
             tree_.get_full_path(""), pattern_text, join_truncated(image_names_, 3));
    }
  }

  /// Adds the images, labeled by subdirectory of the deepest directory that contains all of them.
  void add_by_directory() {
    std::string common_directory = get_parent_directory(image_names_[0]);
    for (const std::string& name : image_names_) {
      while (!name.starts_with(common_directory))
        common_directory =
            get_parent_directory(common_directory.substr(0, common_directory.size() - 1));
    }
    const auto is_in_common_directory = [&](const std::string& name) {
      return get_parent_directory(name) == common_directory;
    };
    if (std::ranges::all_of(image_names_, is_in_common_directory)) {
      if (common_directory.empty()) {
        refuse(
            "{}: the images are not in class directories, so there is only one class. Specify a "
            "pattern that extracts the class from names such as {}, as in pattern: '{{class}}_*'.",
            tree_.get_full_path(""), image_names_[0]);
      }
      common_directory =
          get_parent_directory(common_directory.substr(0, common_directory.size() - 1));
    }
    check_no_split_directories(common_directory);
    std::vector<std::string> unlabeled_names;
    for (const std::string& name : image_names_) {
      const std::vector<std::string> components = split(name.substr(common_directory.size()), '/');
      if (components.size() > 2) {
        refuse(
            "{}: the image is more than one directory deep, so its class is ambiguous. Specify a "
            "pattern, such as '{{part}}/{{class}}/*' or '{{class}}/{{session}}/*'.",
            tree_.get_full_path(name));
      }
      if (components.size() == 2) add_sample(name, {{"class", components[0]}});
      if (components.size() == 1) skip_file(unlabeled_names.emplace_back(name));
    }
    if (!unlabeled_names.empty()) {
      collection_.warnings.push_back("images outside the class directories were skipped: " +
                                     join_truncated(unlabeled_names, 3));
    }
  }

 private:
  /// Throws InputError if the would-be classes are all names of splits, such as `train` and `test`.
  void check_no_split_directories(const std::string& common_directory) const {
    static const std::set<std::string> split_names = {"train", "training", "test",       "testing",
                                                      "val",   "valid",    "validation", "gallery",
                                                      "probe", "probes"};
    std::set<std::string> found_names;
    for (const std::string& name : image_names_) {
      const std::vector<std::string> components = split(name.substr(common_directory.size()), '/');
      if (components.size() != 2) continue;
      if (!split_names.contains(to_lowercase(components[0]))) return;
      found_names.insert(components[0]);
    }
    if (found_names.size() < 2) return;
    refuse(
        "{}: the directories {} are parts of a split, not classes. Specify a pattern that extracts "
        "the class from names such as {}, as in pattern: '{{part}}/{{class}}_*'.",
        tree_.get_full_path(common_directory),
        join(std::ranges::to<std::vector>(found_names), " and "), image_names_[0]);
  }

  std::string get_sample_name(const std::string& name) const {
    return part_.empty() ? name : part_ + "/" + name;
  }

  void skip_file(const std::string& name) {
    collection_.skipped_files.push_back(get_sample_name(name));
  }

  void add_sample(const std::string& name, Collection::Attributes attributes) {
    if (!part_.empty()) attributes["part"] = part_;
    collection_.samples.push_back({get_sample_name(name), std::move(attributes)});
    files_.push_back({tree_, name});
  }

  FileTree tree_;
  std::string part_;
  Collection& collection_;
  std::vector<ImageFile>& files_;
  std::vector<std::string> image_names_;
};

Collection read(const Settings& settings) {
  Fields parts = settings[Filter(kPath.name, "")];
  if (parts.empty()) parts = {{"", {settings[Text(kPath.name, "")]}}};
  Collection collection;
  std::vector<ImageFile> files;
  for (const auto& [part, paths] : parts) {
    if (paths.size() != 1) refuse("the part '{}' must be a single path; got a list.", part);
    ImageScanner scanner(settings.base_directory / paths[0], part, collection, files);
    settings.has(kPattern) ? scanner.add_by_pattern(settings[kPattern])
                           : scanner.add_by_directory();
  }
  collection.set_image_reader(
      [files = std::move(files), raw_size = settings.find(kRawSize)](Index i, ColorMode mode) {
        const ImageFile& file = files[i];
        return raw_size && get_lowercase_extension(file.name) == ".raw"
                   ? read_raw_image(file, *raw_size, mode)
                   : file.tree.read_image(file.name, mode);
      });
  return collection;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "folder",
          .summary = "Image files, labeled by directory or by a path pattern",
          .manual =
              "Each `{field}` of a pattern becomes an attribute, and `*` matches any text within a "
              "path component. A pattern matches the trailing components of a path, with or "
              "without the file extension.",
          .parameters = {kPath, kPattern, kRawSize},
          .role = Reader{read}};
}
