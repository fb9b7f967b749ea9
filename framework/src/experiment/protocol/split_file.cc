// The `from-file` protocol, which reads a splits.csv that a run exported, or a user's file in the
// same format.

#include "common/support/csv.h"
#include "experiment/protocol/protocol.h"
#include "facelab/error.h"
#include "facelab/sheet.h"
#include "facelab/text.h"

namespace facelab {
namespace {

constexpr auto kPath =
    Path("path", "The path of a file in the format of the exported splits.csv.").required();

/// Returns the value of `group_by` in a protocol's `settings`, for a file that has no such column.
std::string parse_group_by(const std::string& settings) {
  constexpr std::string_view kPrefix = "group_by=";
  const std::size_t position = settings.find(kPrefix);
  if (position == std::string::npos) return "";
  const std::string rest = settings.substr(position + kPrefix.size());
  if (constexpr std::string_view kDefault = "default("; rest.starts_with(kDefault))
    return rest.substr(kDefault.size(), rest.rfind(')') - kDefault.size());
  return rest.substr(0, rest.find(" repeats="));
}

class SplitFile {
 public:
  explicit SplitFile(const SplitRequest& request)
      : sheet_(read_sheet(request.settings[kPath])),
        request_(request),
        metadata_(request.metadata) {
    sheet_.extract_header();
    for (const char* name :
         {"dataset", "dataset_settings", "protocol", "protocol_settings", "train_per_class",
          "group_by", "repeat", "fold", "name", "index", "class", "role"}) {
      if (const auto column = sheet_.find_column({name})) columns_[name] = *column;
    }
    columns_["role"] = sheet_.get_column_index("role");
    if (!columns_.contains("index")) columns_["name"] = sheet_.get_column_index("name");
    for (std::uint32_t i = 0; i < metadata_.size(); ++i)
      indices_by_name_[std::string(trim(metadata_.sample_metadata[i].name))].push_back(i);
  }

  std::vector<SplitSet> read_split_sets(const Label& name) const {
    std::vector<SplitSet> split_sets;
    std::vector<std::map<std::pair<std::uint32_t, std::uint32_t>, Split>> splits;
    for (const Sheet::Row* row : select_rows(name)) {
      const SplitSet row_split_set{
          .protocol = {get_cell(*row, "protocol"), get_cell(*row, "protocol_settings")},
          .train_per_class = get_cell(*row, "train_per_class")};
      const auto get_identity = [](const SplitSet& split_set) {
        return std::tie(split_set.protocol.name, split_set.protocol.settings,
                        split_set.train_per_class);
      };
      const std::size_t index =
          std::ranges::find(split_sets, get_identity(row_split_set), get_identity) -
          split_sets.begin();
      if (index == split_sets.size()) {
        split_sets.push_back(row_split_set);
        split_sets.back().group_by = columns_.contains("group_by")
                                         ? get_cell(*row, "group_by")
                                         : parse_group_by(row_split_set.protocol.settings);
        if (split_sets.back().group_by == kNoGrouping) split_sets.back().group_by.clear();
        splits.emplace_back();
      }
      Split& split =
          splits[index][{read_integer(*row, "repeat", 1) - 1, read_integer(*row, "fold", 1) - 1}];
      check_class(*row, get_subset(split, *row).emplace_back(find_sample(*row)));
    }
    for (std::size_t i = 0; i < split_sets.size(); ++i) {
      for (auto& [repeat_and_fold, split] : splits[i]) {
        std::tie(split.repeat, split.fold) = repeat_and_fold;
        add_split(std::move(split), split_sets[i]);
      }
    }
    return split_sets;
  }

 private:
  std::string get_cell(const Sheet::Row& row, const std::string& column) const {
    return columns_.contains(column) ? unescape_formula(row.cells[columns_.at(column)]) : "";
  }

  std::uint32_t read_integer(const Sheet::Row& row, const std::string& column,
                             double minimum) const {
    if (!columns_.contains(column)) return 1;
    const double value = parse_number(get_cell(row, column)).value_or(-1);
    if (value < minimum || value > 1e9 || value != std::floor(value)) {
      refuse("{}: '{}' is not an integer of at least {}.",
             sheet_.format_location(row, columns_.at(column)), get_cell(row, column), minimum);
    }
    return static_cast<std::uint32_t>(value);
  }

  /// Returns the rows for the dataset `name`. A file with only one dataset matches any name.
  std::vector<const Sheet::Row*> select_rows(const Label& name) const {
    std::map<std::string, std::vector<const Sheet::Row*>> by_dataset;
    for (const Sheet::Row& row : sheet_.rows) {
      by_dataset[normalize_unicode(get_cell(row, "dataset") + " " +
                                   get_cell(row, "dataset_settings"))]
          .push_back(&row);
    }
    if (by_dataset.size() == 1) return by_dataset.begin()->second;
    const auto found = by_dataset.find(normalize_unicode(name.name + " " + name.settings));
    if (found == by_dataset.end()) {
      refuse("{} contains splits of several datasets, but none of '{}' with the settings '{}'.",
             sheet_.source, name.name, name.settings);
    }
    return found->second;
  }

  /// The column `index` is used only if several samples have the row's name.
  std::uint32_t find_named_sample(const Sheet::Row& row) const {
    const std::string name = normalize_unicode(get_cell(row, "name"));
    const auto found = indices_by_name_.find(name);
    if (found == indices_by_name_.end()) {
      refuse("{}: the dataset has no sample '{}'. Without this column, 'index' would be used.",
             sheet_.format_location(row, columns_.at("name")), name);
    }
    const IndexList& indices = found->second;
    if (indices.size() == 1) return indices[0];
    if (columns_.contains("index")) {
      const std::uint32_t index = read_integer(row, "index", 0);
      if (std::ranges::binary_search(indices, index)) return index;
    }
    refuse(
        "{}: {} samples are named '{}', so the column 'index' must give one of their indices, "
        "counted from 0. The first is {}.",
        sheet_.format_location(row, columns_.at("name")), indices.size(), name, indices[0]);
  }

  std::uint32_t find_sample(const Sheet::Row& row) const {
    if (columns_.contains("name")) return find_named_sample(row);
    const std::uint32_t index = read_integer(row, "index", 0);
    if (index >= metadata_.size()) {
      refuse("{}: the dataset's samples are numbered from 0 to {}.",
             sheet_.format_location(row, columns_.at("index")), metadata_.size() - 1);
    }
    return index;
  }

  void check_class(const Sheet::Row& row, std::uint32_t sample) const {
    const std::string& class_name = metadata_.classes[metadata_.labels[sample]];
    if (!columns_.contains("class") ||
        normalize_unicode(get_cell(row, "class")) == trim(class_name))
      return;
    refuse(
        "{}: {} is of class '{}' in the dataset, not '{}'. Are these splits of other data? "
        "Without this column, classes are not compared.",
        sheet_.format_location(row, columns_.at("class")), metadata_.sample_metadata[sample].name,
        class_name, get_cell(row, "class"));
  }

  IndexList& get_subset(Split& split, const Sheet::Row& row) const {
    const std::string role = to_lowercase(get_cell(row, "role"));
    if (role == "train") return split.train;
    if (role == "test" || role == "copy") return split.test;
    if (role == "gallery") return split.gallery;
    refuse("{}: a role is train, gallery or test, not '{}'.",
           sheet_.format_location(row, columns_.at("role")), role);
  }

  void add_split(Split split, SplitSet& split_set) const {
    const std::string location =
        fmt::format("{}: repeat {}, fold {}", sheet_.source, split.repeat + 1, split.fold + 1);
    if (request_.training_dataset != nullptr && split.train.empty())
      split.train.swap(split.gallery);
    if (split.train.empty() || split.test.empty()) {
      refuse("{} lacks train or test rows.{}", location,
             split.gallery.empty()
                 ? ""
                 : " If the method was trained on another dataset, set 'learn_on'.");
    }
    if (split.repeat > (split_set.splits.empty() ? 0 : split_set.repeat_count)) {
      refuse("{}: the repeats must be numbered 1, 2, 3 and so on.", location);
    }
    for (IndexList* subset : {&split.test, &split.train, &split.gallery}) {
      std::ranges::sort(*subset);
      IndexList combined = *subset;
      // Overlap is allowed only for resubstitution, whose test set equals its training set.
      if (subset != &split.test && (subset == &split.gallery || *subset != split.test)) {
        combined.append_range(split.test);
        std::ranges::sort(combined);
      }
      if (const auto duplicate = std::ranges::adjacent_find(combined);
          duplicate != combined.end()) {
        refuse("{}: {} is listed twice, or is both a test sample and a training or gallery sample.",
               location, metadata_.sample_metadata[*duplicate].name);
      }
    }
    if (request_.training_dataset != nullptr) apply_training_dataset(request_, split);
    split_set.repeat_count = split.repeat + 1;
    split_set.splits.push_back(std::move(split));
  }

  Sheet sheet_;
  const SplitRequest& request_;
  const DatasetMetadata& metadata_;
  std::map<std::string, std::size_t> columns_;
  std::map<std::string, IndexList> indices_by_name_;
};

std::vector<SplitSet> read_splits(const SplitRequest& request) {
  return SplitFile(request).read_split_sets(request.dataset);
}

}  // namespace

Protocol make_from_file_protocol() {
  return {.name = "from-file",
          .title = "given splits",
          .summary = "Reads the splits from a file.",
          .parameters = {kPath},
          .split = read_splits,
          .accepts_training_dataset = true};
}

}  // namespace facelab
