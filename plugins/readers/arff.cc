#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/sheet.h>
#include <facelab/text.h>

using namespace facelab;

namespace {

constexpr auto kPath =
    Path("path", "An ARFF file, as Weka and OpenML write it, optionally gzip-compressed.")
        .required();
constexpr auto kClassColumn =
    Text("class_column",
         "The name or 1-based index of the attribute that contains the class labels.")
        .derived("the attribute named class, label or target, or else the only nominal attribute");

/// Removes a value and the whitespace around it from the start of `text`, and returns it. The value
/// is either quoted or ends before any character of `terminators`.
std::string consume_value(std::string_view& text, std::string_view terminators) {
  text = trim(text);
  std::string value;
  if (text.starts_with('"') || text.starts_with('\'')) {
    std::size_t index = 1;
    for (; index < text.size() && text[index] != text[0]; ++index) {
      if (text[index] == '\\' && index + 1 < text.size()) ++index;
      value += text[index];
    }
    if (index == text.size()) refuse("a quote is never closed");
    text.remove_prefix(index + 1);
  } else {
    const std::size_t end = std::min(text.find_first_of(terminators), text.size());
    value = trim(text.substr(0, end));
    text.remove_prefix(end);
  }
  text = trim(text);
  return value;
}

/// If `text` starts with `character`, removes it and the following whitespace, and returns true.
bool consume_character(std::string_view& text, char character) {
  if (!text.starts_with(character)) return false;
  text = trim(text.substr(1));
  return true;
}

struct Column {
  bool is_numeric = false;
  /// Set for a class column of numeric type, in which `0` and `0.0` are the same label.
  bool is_numeric_class = false;
  std::vector<std::string> nominal_values{};  ///< Empty unless the attribute is nominal.
  Index feature_index = 0;                    ///< Valid only if the column is a feature.
};

class ArffReader {
 public:
  explicit ArffReader(const Settings& settings)
      : settings_(settings), header_sheet_{settings[kPath].string()} {}

  Collection read() {
    const std::string text =
        decode_text(read_decompressed(header_sheet_.source), header_sheet_.source);
    std::vector<std::pair<std::size_t, std::string_view>> rows;
    bool is_data_section = false;
    std::size_t line_number = 0;
    for (std::string_view line : split_lines(text)) {
      ++line_number;
      line = trim(line);
      if (line.empty() || line.starts_with('%')) continue;
      if (is_data_section) {
        rows.emplace_back(line_number, line);
      } else {
        run_with_line_context(line_number, [&] { is_data_section = parse_header_line(line); });
      }
    }
    if (columns_.empty() || rows.empty())
      refuse("{}: expected @attribute declarations, and rows after @data.", header_sheet_.source);
    if (columns_.size() * rows.size() > kMaxDenseValueCount) {
      refuse("{}: the table exceeds the limit of {} values.", header_sheet_.source,
             kMaxDenseValueCount);
    }
    select_columns();
    collection_.features.zeros(collection_.feature_names.size(), rows.size());
    for (const auto& row : rows) run_with_line_context(row.first, [&] { parse_row(row.second); });
    return std::move(collection_);
  }

 private:
  /// Calls `action`, and prefixes the message of any InputError with the file name and
  /// `line_number`.
  void run_with_line_context(std::size_t line_number, const std::function<void()>& action) const {
    try {
      action();
    } catch (const InputError& error) {
      refuse("{}:{}: {}.", header_sheet_.source, line_number, error.what());
    }
  }

  /// Returns true if `line` is `@data`, the last line of the header.
  bool parse_header_line(std::string_view line) {
    const std::string keyword = to_lowercase(consume_value(line, " \t"));
    if (keyword == "@data" || keyword == "@relation") return keyword == "@data";
    if (keyword != "@attribute")
      refuse("expected @relation, @attribute or @data; got '{}'", keyword);
    header_sheet_.header.push_back(normalize_unicode(consume_value(line, " \t{")));
    Column& column = columns_.emplace_back();
    if (consume_character(line, '{')) {
      do {
        column.nominal_values.push_back(consume_value(line, ",}"));
      } while (consume_character(line, ','));
      if (!consume_character(line, '}')) refuse("the list of values is never closed");
      return false;
    }
    const std::string type = to_lowercase(consume_value(line, " \t%["));
    column.is_numeric = type == "numeric" || type == "real" || type == "integer";
    if (!column.is_numeric && type != "string" && type != "date") {
      refuse("the type '{}' is not numeric, nominal, string or date", type);
    }
    return false;
  }

  /// Selects the class column and the features. A nominal attribute whose values are all numbers,
  /// such as {0,1}, is also a feature.
  void select_columns() {
    header_sheet_.rows = {{0, header_sheet_.header}};
    const auto is_nominal = [](const Column& column) { return !column.nominal_values.empty(); };
    if (const auto specified_column = settings_.find(kClassColumn)) {
      class_column_ = header_sheet_.get_column_index(*specified_column);
    } else {
      const auto default_column = header_sheet_.find_column(Sheet::default_class_column_names);
      if (!default_column && std::ranges::count_if(columns_, is_nominal) != 1) {
        refuse("{}: specify the class attribute with 'class_column'. The last attribute is '{}'.",
               header_sheet_.source, header_sheet_.header.back());
      }
      class_column_ =
          default_column.value_or(std::ranges::find_if(columns_, is_nominal) - columns_.begin());
      collection_.inferred_settings.push_back("classes from " +
                                              header_sheet_.format_column_name(class_column_));
    }
    std::vector<std::string> non_numeric_names;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Column& column = columns_[i];
      column.is_numeric_class = column.is_numeric && i == class_column_;
      column.is_numeric |= is_nominal(column) &&
                           std::ranges::all_of(column.nominal_values, [](const std::string& value) {
                             return parse_number(value).has_value();
                           });
      column.is_numeric &= i != class_column_;
      column.feature_index = collection_.feature_names.size();
      if (column.is_numeric) {
        collection_.feature_names.push_back(header_sheet_.header[i]);
      } else if (i != class_column_) {
        non_numeric_names.push_back(header_sheet_.header[i]);
      }
    }
    if (!non_numeric_names.empty())
      collection_.warnings.push_back(
          "these columns are not numeric, so they are attributes and not features: " +
          join_truncated(non_numeric_names));
  }

  /// Appends a sample. A sparse row is `{index value, ...}`; an omitted value is 0 or, for a
  /// nominal attribute, its first declared value.
  void parse_row(std::string_view line) {
    collection_.samples.push_back({fmt::format("sample {}", collection_.samples.size() + 1), {}});
    if (consume_character(line, '{')) {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (!columns_[i].is_numeric || !columns_[i].nominal_values.empty())
          set_value(i, columns_[i].nominal_values.empty() ? "0" : columns_[i].nominal_values[0]);
      }
      while (!consume_character(line, '}')) {
        const double index = parse_number(consume_value(line, " \t")).value_or(-1);
        if (index < 0 || index >= static_cast<double>(columns_.size()) ||
            index != std::floor(index)) {
          refuse("a sparse row requires indices from 0 to {}, and a closing brace",
                 columns_.size() - 1);
        }
        set_value(static_cast<std::size_t>(index), consume_value(line, ",}"));
        consume_character(line, ',');
      }
    } else {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (line.empty() || line.starts_with('%'))
          refuse("the row has {}, but there are {}", pluralize(i, "value"),
                 pluralize(columns_.size(), "attribute"));
        set_value(i, consume_value(line, ",\t%"));
        consume_character(line, ',');
      }
    }
    if (!line.empty() && !line.starts_with('%'))
      refuse("the row has more values than there are attributes, or an instance weight");
  }

  void set_value(std::size_t index, const std::string& value) {
    const Column& column = columns_[index];
    const std::string& name = header_sheet_.header[index];
    if ((value == "?" || value.empty()) && (column.is_numeric || index == class_column_))
      refuse("the value of '{}' is missing", name);
    if (value != "?" && !column.is_numeric && !column.nominal_values.empty() &&
        !std::ranges::contains(column.nominal_values, value)) {
      refuse("'{}' is not among the values of '{}'", value, name);
    }
    if (!column.is_numeric && !column.is_numeric_class) {
      if (index == class_column_ || name != "class")
        collection_.samples.back().attributes[index == class_column_ ? "class" : name] = value;
      return;
    }
    const std::optional<double> number = parse_number(value);
    if (!number) refuse("'{}', the value of '{}', is not a finite number", value, name);
    if (column.is_numeric_class) {
      // Adding 0.0 converts -0.0 to 0.0.
      collection_.samples.back().attributes["class"] = fmt::format("{}", *number + 0.0);
    } else {
      collection_.features.at(column.feature_index, collection_.samples.size() - 1) = *number;
    }
  }

  const Settings& settings_;
  Sheet header_sheet_;  // Stores the attribute names, for column lookup.
  std::vector<Column> columns_;
  std::size_t class_column_ = 0;
  Collection collection_;
};

Collection read(const Settings& settings) { return ArffReader(settings).read(); }

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "arff",
      .summary = "A table in Weka's ARFF format, dense or sparse",
      .manual =
          "Numeric attributes, and nominal attributes whose values are all numbers, are features. "
          "The others become sample attributes, which filters and `group_by` can use.",
      .parameters = {kPath, kClassColumn},
      .role = Reader{read}};
}
