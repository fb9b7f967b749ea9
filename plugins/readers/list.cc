#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/sheet.h>
#include <facelab/text.h>

using namespace facelab;

namespace {

namespace fs = std::filesystem;

constexpr auto kPath = Path("path", "The file that lists the images.").required();
constexpr auto kRoot =
    Path("root", "The directory or archive that the listed paths are relative to.")
        .derived("the directory of the list");
constexpr auto kClassColumn =
    Text("class_column", "The name or 1-based index of the column of class labels.")
        .derived(
            "the column named class, label, subject or person, or else the other of two columns");

struct ColumnIndices {
  std::size_t file = 0;
  std::size_t label = 1;
};

fs::path normalize_path(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return fs::path(text).lexically_normal();
}

/// Resolves the listed paths against the root. The list may have been written on another machine.
class PathResolver {
 public:
  PathResolver(fs::path root, bool is_root_specified)
      : root_(std::move(root)), is_root_specified_(is_root_specified) {
    if (fs::is_regular_file(root_)) archive.emplace(root_);
  }

  /// Returns the path of the file that `cell` names, either absolute or relative to the root, or
  /// nullopt if it does not exist. If the root was specified and an absolute path does not exist,
  /// its leading directories are stripped until it does. The same prefix is then stripped from
  /// every other path.
  std::optional<std::string> resolve(const std::string& cell) {
    const fs::path path = normalize_path(cell);
    const bool is_absolute = path.is_absolute() || path.string().find(":/") == 1;
    if (auto found = find_stored_name(path.string()); found || !is_absolute || !is_root_specified_)
      return found;
    if (stripped_prefix_)
      return path.string().starts_with(*stripped_prefix_)
                 ? find_stored_name(path.string().substr(stripped_prefix_->size()))
                 : std::nullopt;
    fs::path prefix;
    for (const fs::path& directory : path.parent_path()) {
      prefix /= directory / "";
      if (auto found = find_stored_name(path.string().substr(prefix.string().size()))) {
        stripped_prefix_ = prefix.string();
        return found;
      }
    }
    return std::nullopt;
  }

  std::optional<FileTree> archive;

 private:
  /// Returns `name` as the file system or archive stores it, which may be in another Unicode
  /// normalization form, or nullopt if there is no such file.
  std::optional<std::string> find_stored_name(const std::string& name) {
    std::error_code ignored_error;
    if (archive ? std::ranges::binary_search(archive->names(), name, natural_less)
                : fs::is_regular_file(root_ / name, ignored_error)) {
      return name;
    }
    if (!has_image_extension(name) ||
        std::ranges::all_of(name, [](unsigned char byte) { return byte < 128; }))
      return std::nullopt;
    if (stored_names_.empty()) {
      const FileTree tree = archive ? *archive : FileTree(root_ / ".");
      for (const std::string& stored_name : tree.names())
        stored_names_[normalize_unicode(stored_name)] = stored_name;
    }
    const auto found = stored_names_.find(normalize_unicode(name));
    return found != stored_names_.end() ? std::optional(found->second) : std::nullopt;
  }

  fs::path root_;
  bool is_root_specified_;
  std::optional<std::string> stripped_prefix_;
  std::map<std::string, std::string> stored_names_;  // Keyed by normalized name.
};

/// Finds the columns of file names and of class labels. If the first row names no file, it is
/// extracted as the header of `sheet`.
ColumnIndices find_columns(Sheet& sheet, const Settings& settings, PathResolver& resolver) {
  const auto is_file_name = [&](const std::string& cell) {
    return has_image_extension(cell) || resolver.resolve(cell);
  };
  const std::vector<std::string> first_row = sheet.rows[0].cells;
  const bool has_path = first_row[0].find_first_of("/\\") != std::string::npos;
  if (!has_path && std::ranges::none_of(first_row, is_file_name)) sheet.extract_header();

  const std::vector<std::string>& cells = sheet.rows[0].cells;
  ColumnIndices columns;
  columns.file =
      sheet.find_column({"file", "path", "filename", "image"})
          .value_or((std::ranges::find_if(cells, is_file_name) - cells.begin()) % cells.size());
  if (const auto name = settings.find(kClassColumn)) {
    columns.label = sheet.get_column_index(*name);
  } else if (const auto found = sheet.find_column({"class", "label", "subject", "person"})) {
    columns.label = *found;
  } else if (sheet.width() == 2) {
    columns.label = 1 - columns.file;
  } else {
    refuse(
        "{}: the list has {}, so it requires a header with a column named 'class', or a "
        "'class_column'.",
        sheet.source, pluralize(sheet.width(), "column"));
  }
  return columns;
}

Collection read(const Settings& settings) {
  const fs::path list_path = settings[kPath];
  const fs::path root = settings.find(kRoot).value_or(list_path.parent_path());
  PathResolver resolver(root, settings.has(kRoot));
  Sheet sheet = read_sheet(list_path);
  const ColumnIndices columns = find_columns(sheet, settings, resolver);

  std::map<std::string, Collection::Attributes, decltype(&natural_less)> attributes_by_name(
      natural_less);
  for (const Sheet::Row& row : sheet.rows) {
    const std::string& cell = row.cells[columns.file];
    const std::optional<std::string> name = resolver.resolve(cell);
    if (!name) {
      refuse(
          "{}: there is no file {}. Relative paths start from the list's directory, or from "
          "'root'.",
          sheet.format_location(row, columns.file), (root / normalize_path(cell)).string());
    }
    if (row.cells[columns.label].empty())
      refuse("{}: the class is missing.", sheet.format_location(row, columns.label));
    const auto [entry, is_new] = attributes_by_name.try_emplace(*name);
    if (!is_new) refuse("{}: {} is listed twice.", sheet.format_location(row, columns.file), cell);
    for (std::size_t i = 0; i < sheet.header.size(); ++i) {
      if (i != columns.file) entry->second[to_lowercase(sheet.header[i])] = row.cells[i];
    }
    entry->second["class"] = row.cells[columns.label];
  }
  Collection collection;
  if (!settings.has(kClassColumn) && sheet.width() > 2)
    collection.inferred_settings.push_back("classes from " +
                                           sheet.format_column_name(columns.label));
  std::vector<std::string> names;
  for (auto& [name, attributes] : attributes_by_name) {
    collection.samples.push_back({names.emplace_back(name), std::move(attributes)});
  }
  collection.set_image_reader([archive = resolver.archive, root, names](Index i, ColorMode mode) {
    return archive ? archive->read_image(names[i], mode) : read_image(root / names[i], mode);
  });
  return collection;
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "list",
          .summary = "A list of image files and their class labels",
          .manual =
              "The list has either lines of `file;label`, as in OpenCV's face recognition samples, "
              "or is a CSV file with a header, whose other columns become attributes. Samples are "
              "sorted by path, in natural order.",
          .parameters = {kPath, kRoot, kClassColumn},
          .role = Reader{read}};
}
