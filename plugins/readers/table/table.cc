#include <facelab/arrays.h>
#include <facelab/files.h>
#include <facelab/identifiers.h>
#include <facelab/plugin.h>
#include <facelab/sheet_numbers.h>
#include <facelab/text.h>

#include <regex>
#include <set>

#include "header.h"
#include "labels.h"

using namespace facelab;

namespace {

constexpr auto kPath =
    Path("path", "A delimited text file, such as CSV or TSV, optionally gzip-compressed.")
        .required();
constexpr auto kClassColumn =
    Text("class_column",
         "The name of the class column or, if no column has that name, its 1-based index.")
        .derived("the column named class, label or target");
constexpr auto kLabels = Path("labels",
                              "A separate file of class labels. If it is specified, `class_column` "
                              "refers to its columns.")
                             .derived("none; the labels are in the table");
constexpr auto kTableSamplesAxis =
    Choice(kSamplesAxis.name,
           "`first` if the samples are the rows, and `last` if they are the columns.")
        .among("first last")
        .derived("the rows, or the axis that matches `labels`");
constexpr auto kAttributes = Names("attributes",
                                   "Columns to read as sample attributes instead of features. "
                                   "Filters and `group_by` can use them.");
constexpr auto kHeader = Flag("header", "Whether the first row contains the column names.")
                             .derived("detected from the cells");
constexpr auto kDelimiter = Choice("delimiter", "The character that separates the cells.")
                                .among("comma semicolon tab space bar")
                                .derived("the one that gives the most rows of equal width");
constexpr auto kDecimal =
    Choice("decimal", "The decimal separator. The other character is the thousands separator.")
        .among("point comma")
        .derived("detected from the first unambiguous number");
constexpr auto kSize =
    Text(kImageSize.name,
         "Width x height, if the features are the pixels of images in row-major order.")
        .matching(kImageSize.pattern, kImageSize.example)
        .derived("none, except that a cell that lists a square number of pixels is a square image");

constexpr const char* kTransposeHint =
    "If the samples are the columns, specify 'samples_along: last'.";

char get_delimiter(const Settings& settings) {
  const std::map<std::string, char> delimiters = {
      {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}};
  return settings.has(kDelimiter) ? delimiters.at(settings[kDelimiter]) : '\0';
}

/// Returns whether the first label occurs once, and every other label at least twice.
bool is_only_first_label_unique(const std::vector<std::string_view>& labels) {
  if (std::find(labels.begin() + 1, labels.end(), labels[0]) != labels.end()) return false;
  std::map<std::string_view, std::size_t> counts;
  for (const std::string_view label : std::span(labels).subspan(1)) ++counts[label];
  return std::ranges::all_of(counts, [](const auto& count) { return count.second > 1; });
}

class TableReader {
 public:
  explicit TableReader(const Settings& settings)
      : settings_(settings), sheet_(read_sheet_view(settings[kPath], get_delimiter(settings))) {}

  Collection read() {
    if (settings_.has(kLabels)) {
      read_label_file(settings_[kLabels]);
    } else {
      if (settings_.is(kTableSamplesAxis, "last")) sheet_.transpose();
      extract_classes();
    }
    for (const std::string& name : settings_[kAttributes]) {
      if (!collection_.samples[0].attributes.contains(name))
        extract_attribute(sheet_.get_column_index(name), name);
    }
    extract_features();
    return std::move(collection_);
  }

 private:
  bool has_header(std::optional<std::size_t> class_column) const {
    return settings_.has(kHeader) ? settings_[kHeader] : detect_header_row(sheet_, class_column);
  }

  /// Excludes `column` from the features, and stores its cells as the attribute `name`.
  void extract_attribute(std::size_t column, const std::string& name) {
    collection_.samples.resize(sheet_.rows.size());
    for (std::size_t i = 0; i < sheet_.rows.size(); ++i) {
      collection_.samples[i].attributes[name] = sheet_.rows[i].cells[column];
    }
    non_feature_columns_.insert(column);
  }

  /// Excludes `column` from the features. It becomes an attribute if its name denotes an
  /// identifier.
  void extract_identifier(std::size_t column) {
    non_feature_columns_.insert(column);
    if (!sheet_.header.empty() && is_identifier_name(sheet_.header[column]))
      extract_attribute(column, sheet_.header[column]);
  }

  /// Returns whether `column` contains row names or non-numeric identifiers. The host extracts
  /// numeric identifiers, for every reader.
  bool is_row_name_column(std::size_t column) const {
    if (sheet_.header.empty()) return contains_row_names(sheet_, column);
    const std::string& name = sheet_.header[column];
    if (std::ranges::contains(settings_[Names("keep_features", "")], name, normalize_unicode))
      return false;
    return contains_row_names(sheet_, column) ||
           (is_identifier_name(name) &&
            !std::ranges::all_of(sheet_.get_column_cells(column), looks_like_number));
  }

  /// Returns the index of the class column, and extracts the header. The table may lack a header
  /// only if `class_column` is a number.
  std::size_t find_class_column() {
    const std::optional<std::string> specified_column = settings_.find(kClassColumn);
    const std::span first_row = sheet_.rows[0].cells;
    if (const double number = parse_number(specified_column.value_or("")).value_or(-1);
        number >= 0) {
      const auto column_index =
          static_cast<std::size_t>(std::clamp(number, 1.0, static_cast<double>(first_row.size()))) -
          1;
      if (!has_header(column_index)) return sheet_.get_column_index(specified_column.value_or(""));
      // pandas may give the class column the same name, `0`, as the first feature.
      if (std::ranges::count(first_row, first_row[column_index]) > 1 && number >= 1) {
        first_row[column_index] = "";
        sheet_.extract_header();
        return column_index;
      }
    } else if (!settings_.find(kHeader).value_or(
                   !std::ranges::all_of(first_row, looks_like_number)) &&
               !has_header({})) {
      refuse(
          "{}: the file has no header, so specify the number of the class column as "
          "'class_column', from 1 to {}, or a file of 'labels'.",
          sheet_.source, sheet_.width());
    }
    const bool is_transposed = !sheet_.column_lines.empty();
    if (!is_transposed && !are_all_distinct({first_row.begin(), first_row.end()}) &&
        has_features_in_rows()) {
      refuse("{}: row {} has a duplicate name. {}", sheet_.source, sheet_.rows[0].line,
             kTransposeHint);
    }
    sheet_.extract_header();
    if (specified_column) {
      const std::size_t column = sheet_.get_column_index(*specified_column);
      if (parse_number(*specified_column).value_or(0) >= 1 &&
          *specified_column != std::to_string(column + 1)) {
        collection_.warnings.push_back(fmt::format(
            "the classes are the column named '{}', which is column {}. The first is named '{}'",
            *specified_column, column + 1, sheet_.header[0]));
      }
      return column;
    }
    std::optional<std::size_t> found = sheet_.find_column(Sheet::default_class_column_names);
    if (!found && is_transposed && !looks_like_number(sheet_.rows[0].cells[0]) &&
        !are_all_distinct(sheet_.get_column_cells(0)))
      found = 0;
    if (!found) {
      refuse(
          "{}: specify the class column with 'class_column', or a file of 'labels'. The columns "
          "are: {}. {}",
          sheet_.source, join_truncated(sheet_.header, 12), is_transposed ? "" : kTransposeHint);
    }
    collection_.inferred_settings.push_back("classes from " + sheet_.format_column_name(*found));
    return *found;
  }

  /// Returns whether the last row is a name followed by numbers, as in a transposed table.
  bool has_features_in_rows() const {
    const std::span last_row = sheet_.rows.back().cells;
    return !looks_like_number(last_row[0]) &&
           std::all_of(last_row.begin() + 1, last_row.end(), looks_like_number);
  }

  void extract_classes() {
    const std::size_t column = find_class_column();
    for (const SheetView::Row& row : sheet_.rows) {
      if (row.cells[column].empty())
        refuse("{}: the class is missing.", sheet_.format_location(row, column));
    }
    // A numeric header differs from a sample only in its label, which no other row has.
    const std::string_view first_label = sheet_.rows[0].cells[column];
    if (sheet_.header.empty() && !settings_.has(kHeader) && sheet_.rows.size() > 4 &&
        is_only_first_label_unique(sheet_.get_column_cells(column))) {
      refuse(
          "{}: '{}' could be a class label or a column name. Specify 'header: true' or 'header: "
          "false'.",
          sheet_.format_location(sheet_.rows[0], column), first_label);
    }
    extract_attribute(column, "class");
  }

  void read_label_file(const std::filesystem::path& file) {
    const bool is_axis_inferred = !settings_.has(kTableSamplesAxis);
    if (settings_.is(kTableSamplesAxis, "last")) sheet_.transpose();
    const std::size_t row_count = sheet_.rows.size() - (has_header({}) ? 1 : 0);
    const std::size_t column_count =
        sheet_.width() - (looks_like_number(sheet_.rows.back().cells[0]) ? 0 : 1);
    const LabelFile labels(
        file, settings_.find(kClassColumn),
        is_axis_inferred ? std::vector{row_count, column_count} : std::vector{row_count});
    if (is_axis_inferred && are_samples_in_columns(labels, row_count, column_count)) {
      sheet_.transpose();
      collection_.inferred_settings.emplace_back("samples from the columns");
    }
    const std::vector first_column = sheet_.get_column_cells(0);
    const bool has_corner_cell =
        labels.count_known_names(first_column) + 1 == first_column.size() &&
        labels.count_known_names({first_column.data(), 1}) == 0 &&
        first_column.size() == labels.sheet.rows.size() + 1;
    if (settings_.find(kHeader).value_or(has_corner_cell) || has_header({}))
      sheet_.extract_header();

    const std::optional<LabelFile::Join> join = labels.find_join(sheet_);
    for (Collection::Attributes& attributes : labels.get_attributes(sheet_, join)) {
      collection_.samples.push_back({"", std::move(attributes)});
    }
    if (join) extract_identifier(name_column_.emplace(join->table_column));
    collection_.inferred_settings.push_back(
        fmt::format("classes from {} of {}, {}",
                    labels.sheet.format_column_name(labels.class_column), file.filename().string(),
                    join ? "joined by " + labels.sheet.format_column_name(join->label_file_column)
                         : "in order"));
  }

  bool are_samples_in_columns(const LabelFile& labels, std::size_t row_count,
                              std::size_t column_count) const {
    const std::size_t first_column_match_count =
        labels.count_known_names(sheet_.get_column_cells(0));
    const std::size_t first_row_match_count = labels.count_known_names(sheet_.rows[0].cells);
    const std::size_t label_count = labels.sheet.rows.size();
    const bool rows_are_named = 2 * first_column_match_count > sheet_.rows.size();
    if (rows_are_named != (2 * first_row_match_count > sheet_.width())) return !rows_are_named;
    if (label_count == row_count && label_count == column_count) {
      refuse(
          "{}: both the number of rows and the number of columns equal the number of labels. "
          "Specify the sample axis with 'samples_along'.",
          sheet_.source);
    }
    return label_count == column_count;
  }

  /// Returns the indices of the remaining columns, except for row names, which it extracts.
  std::vector<std::size_t> select_feature_columns() {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < sheet_.width(); ++column) {
      if (non_feature_columns_.contains(column)) continue;
      const std::string name = sheet_.header.empty() ? "" : to_lowercase(sheet_.header[column]);
      if (std::ranges::contains(Sheet::default_class_column_names, name)) {
        refuse(
            "{}: the column '{}' would be a feature, and might leak the class. List it under "
            "'attributes', or rename it.",
            sheet_.source, sheet_.header[column]);
      }
      if (!sheet_.column_lines.empty() && column + 1 == sheet_.width() &&
          (name == "total" || name == "sum")) {
        collection_.warnings.push_back("the last row, " + sheet_.format_column_name(column) +
                                       ", is not used as a feature");
        continue;
      }
      if (!is_row_name_column(column)) {
        columns.push_back(column);
        continue;
      }
      if (!name_column_ && !looks_like_number(sheet_.rows[0].cells[column])) name_column_ = column;
      if (!sheet_.column_lines.empty() && column == 0) continue;  // The file's header.
      extract_identifier(column);
      // The host detects duplicate sample names, but a numeric column does not become the sample
      // names.
      if (!name_column_ && !sheet_.header.empty() && !is_identifier_name(sheet_.header[column]) &&
          !are_all_distinct(sheet_.get_column_cells(column)))
        extract_attribute(column, "name");
      collection_.warnings.push_back(
          fmt::format("column {} ('{}') contains row names, so it is not a feature", column + 1,
                      sheet_.header.empty() ? "" : sheet_.header[column]));
    }
    return columns;
  }

  void extract_features() {
    const std::vector<std::size_t> columns = select_feature_columns();
    for (std::size_t i = 0; i < collection_.samples.size(); ++i) {
      Collection::Sample& sample = collection_.samples[i];
      sample.name = name_column_ ? sheet_.rows[i].cells[*name_column_] : "sample ";
      if (!name_column_) sample.name += fmt::format_int(i + 1).c_str();
    }
    for (const std::size_t column : columns) {
      if (std::optional<arma::mat> lists =
              parse_list_column(sheet_, column, settings_.has(kDecimal))) {
        return extract_list_features(column, columns, std::move(*lists));
      }
    }
    const auto decimal_separator = settings_.has(kDecimal)
                                       ? std::optional(settings_.is(kDecimal, "point") ? '.' : ',')
                                       : std::nullopt;
    arma::mat values = parse_numeric_columns(
        sheet_, columns, decimal_separator, "Fix the cell, or list the column under 'attributes'.");
    set_values(std::move(values), settings_.find(kSize).value_or("none"));
    for (std::size_t i = 0; !sheet_.header.empty() && i < columns.size(); ++i) {
      collection_.feature_names.push_back(sheet_.header[columns[i]]);
    }
  }

  /// Handles a table in which each cell of `column` lists all features, as in fer2013. `lists` is
  /// feature_count × sample_count. The other `feature_columns` must be text, and become attributes.
  void extract_list_features(std::size_t column, const std::vector<std::size_t>& feature_columns,
                             arma::mat lists) {
    for (const std::size_t other_column : feature_columns) {
      if (other_column == column) continue;
      if (sheet_.header.empty() || looks_like_number(sheet_.rows[0].cells[other_column].substr(
                                       0, sheet_.rows[0].cells[other_column].find(' ')))) {
        refuse(
            "{}: each cell of {} is a list of numbers, so no other column can be a feature. List "
            "{} under 'attributes'.",
            sheet_.source, sheet_.format_column_name(column),
            sheet_.format_column_name(other_column));
      }
      extract_attribute(other_column, sheet_.header[other_column]);
    }
    const auto side = static_cast<Index>(std::lround(std::sqrt(lists.n_rows)));
    const bool is_square = side * side == lists.n_rows && side > 2;
    set_values(std::move(lists),
               settings_.find(kSize).value_or(is_square ? fmt::format("{0}x{0}", side) : "none"));
    collection_.inferred_settings.push_back("values from the lists in " +
                                            sheet_.format_column_name(column));
  }

  void set_values(arma::mat values, const std::string& size) {
    if (size == "none") {
      collection_.features = std::move(values);
    } else {
      set_sample_values(collection_, NamedArray::from_matrix(sheet_.source, std::move(values)),
                        Settings().with(kImageSize.name, size).with(kSamplesAxis.name, "last"),
                        false);
    }
  }

  const Settings& settings_;
  SheetView sheet_;
  Collection collection_;
  std::set<std::size_t> non_feature_columns_;
  std::optional<std::size_t> name_column_;
};

/// Throws InputError if `file` is in a format that another reader handles.
void check_not_other_format(const std::filesystem::path& file) {
  const std::string prefix = to_lowercase(read_decompressed(file).substr(0, 1 << 16));
  const bool is_arff = prefix.contains("@relation");
  const std::regex sparse_row(R"((^|\n)[-+0-9.]{1,30}[ \t]{1,9}(qid:)?[0-9]{1,10}:[-+0-9.])");
  if (is_arff || std::regex_search(prefix.substr(0, 4096), sparse_row)) {
    refuse("{}: the file is in the {} format. Read it with '{}' instead of 'table'.", file.string(),
           is_arff ? "ARFF" : "LIBSVM", is_arff ? "arff" : "libsvm");
  }
}

Collection read(const Settings& settings) {
  try {
    return TableReader(settings).read();
  } catch (const InputError&) {
    check_not_other_format(settings[kPath]);
    throw;
  }
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "table",
          .summary = "A numeric table, with class labels in a column or in a separate file",
          .manual =
              "A column of row names is excluded from the features. This is a first column of "
              "distinct strings, an unnamed index column, or a column with a name such as `id`.",
          .parameters = {kPath, kClassColumn, kLabels, kTableSamplesAxis, kAttributes, kHeader,
                         kDelimiter, kDecimal, kSize},
          .role = Reader{read}};
}
