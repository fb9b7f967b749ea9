#include "data/prediction_table.h"

#include "data/leakage_detection.h"
#include "facelab/error.h"
#include "facelab/sheet_numbers.h"
#include "facelab/text.h"

namespace facelab {
namespace {

/// Features with the same name can be distinguished only by their order. That is reliable only if
/// the model uses all of them, and the file has all the model's features in the model's order.
void check_repeated_names(const std::string& source, const std::vector<std::string>& raw_names,
                          const std::vector<std::size_t>& columns) {
  std::map<std::string_view, std::size_t> file_counts;
  std::map<std::string_view, std::size_t> model_counts;
  for (const std::string& name : raw_names) ++file_counts[name];
  for (const std::size_t column : columns) ++model_counts[raw_names[column]];
  const bool is_in_model_order = std::ranges::is_sorted(columns);
  for (const auto& [name, model_count] : model_counts) {
    const std::size_t file_count = file_counts[name];
    if (file_count == 1 || (is_in_model_order && file_count == model_count)) continue;
    refuse(
        "{0}: {1} features are named '{2}', so they cannot be matched by name. Give exactly the "
        "model's features in the training table's order, or name these '{2}', '{2}.1' and so on, "
        "by their order in that table.",
        source, file_count, name);
  }
}

/// Returns the column index of each of `names`. Extracts the header of `sheet`, after transposing
/// it if the names are in its first column.
std::vector<std::size_t> match_columns_by_name(SheetView& sheet,
                                               const std::vector<std::string>& names) {
  const auto contains_first_name = [&](std::span<const std::string_view> cells) {
    return std::ranges::contains(cells, names[0], normalize_unicode);
  };
  if (!contains_first_name(sheet.rows[0].cells) && contains_first_name(sheet.get_column_cells(0)))
    sheet.transpose();
  std::vector<std::string> raw_names;
  std::ranges::transform(sheet.rows[0].cells, std::back_inserter(raw_names), normalize_unicode);
  sheet.extract_header();
  std::multimap<std::string, std::size_t> unused_columns;
  for (std::size_t i = 0; i < sheet.width(); ++i) unused_columns.emplace(sheet.header[i], i);
  std::vector<std::size_t> columns;
  std::vector<std::string> missing;
  for (const std::string& name : names) {
    if (const auto [first, end] = unused_columns.equal_range(name); first != end) {
      columns.push_back(unused_columns.extract(first).mapped());
    } else {
      missing.push_back("'" + name + "'");
    }
  }
  if (missing.empty()) {
    check_repeated_names(sheet.source, raw_names, columns);
    return columns;
  }
  refuse("{}: the table lacks {} of the model's {}: {}.", sheet.source, missing.size(),
         pluralize(names.size(), "column"), join_truncated(missing));
}

/// Returns the column index of each of the unnamed `features`.
std::vector<std::size_t> match_columns_by_number(const SheetView& sheet,
                                                 const FeatureNames& features) {
  const bool has_only_used_features = sheet.width() == features.names.size();
  if (sheet.width() != features.unnamed_feature_count && !has_only_used_features) {
    refuse(
        "{}: the table has {}. The model's features have no names, so it requires exactly those "
        "{}, in their order.",
        sheet.source, pluralize(sheet.width(), "column"), features.names.size());
  }
  if (sheet.rows[0].is_zero_based_sequence())
    refuse(
        "{}: the first row looks like a header, but the model's features have no names. Remove it.",
        sheet.source);
  std::vector<std::size_t> columns;
  columns.reserve(features.names.size());
  for (const std::string& number : features.names)
    columns.push_back(has_only_used_features ? columns.size() : std::stoul(number) - 1);
  return columns;
}

}  // namespace

PredictionTable read_prediction_table(const std::filesystem::path& file,
                                      const FeatureNames& features) {
  SheetView sheet = read_sheet_view(file);
  const std::vector<std::size_t> columns = features.unnamed_feature_count > 0
                                               ? match_columns_by_number(sheet, features)
                                               : match_columns_by_name(sheet, features.names);
  PredictionTable rows{{}, parse_numeric_columns(sheet, columns, std::nullopt, "Fix the cell.")};
  if (const std::vector<LeakyFeature> row_index_features =
          features.unnamed_feature_count > 0 ? find_row_index_features(rows.values)
                                             : std::vector<LeakyFeature>();
      !row_index_features.empty()) {
    refuse("{}: column {} is a row index, but the model expects a feature.", sheet.source,
           columns[row_index_features[0].feature] + 1);
  }
  const bool has_names = features.unnamed_feature_count == 0 && !std::ranges::contains(columns, 0);
  for (const SheetView::Row& row : sheet.rows) {
    rows.names.emplace_back(has_names ? row.cells[0] : "");
  }
  return rows;
}

}  // namespace facelab
