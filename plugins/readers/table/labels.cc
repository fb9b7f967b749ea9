#include "labels.h"

#include <facelab/error.h>
#include <facelab/identifiers.h>
#include <facelab/sheet_numbers.h>
#include <facelab/text.h>

#include <set>

#include "header.h"

using namespace facelab;

namespace {

/// Returns whether the first row is a header: its label is text that no other row has. pandas names
/// an unnamed column `0`; that header is detectable only from `possible_sample_counts`.
bool detect_label_header(const SheetView& sheet,
                         const std::vector<std::size_t>& possible_sample_counts) {
  const std::vector labels = sheet.get_column_cells(
      are_all_distinct(sheet.get_column_cells(sheet.width() - 1)) ? 0 : sheet.width() - 1);
  const auto is_possible = [&](std::size_t count) {
    return std::ranges::contains(possible_sample_counts, count);
  };
  if (sheet.rows[0].cells[0].empty()) return true;
  if (labels[0] == "0") return !is_possible(labels.size()) && is_possible(labels.size() - 1);
  const auto is_unique = [&](std::string_view label) {
    return std::ranges::count(labels, label) == 1;
  };
  return !looks_like_number(labels[0]) && is_unique(labels[0]) &&
         (!is_unique(labels.back()) || looks_like_number(labels.back()) ||
          !is_possible(labels.size()));
}

/// NumPy's savetxt() writes the class 2 as 2.000000000000000000e+00.
std::string normalize_class_label(std::string_view cell) {
  const std::optional<double> number = parse_number(cell);
  return number && cell == fmt::format("{:.18e}", *number) ? fmt::format("{}", *number)
                                                           : std::string(cell);
}

/// pandas writes the integer 17 as 17.0 in a column that once had a missing value.
std::string normalize_sample_name(std::string_view cell) {
  if (cell.ends_with(".0") && parse_number(cell)) cell.remove_suffix(2);
  return normalize_unicode(cell);
}

/// Returns whether `column` is 0, 1, 2, ... or 1, 2, 3, ..., like the index of pandas or R.
bool is_row_counter(const SheetView& sheet, std::size_t column) {
  const std::size_t start = sheet.rows[0].cells[column] == "0" ? 0 : 1;
  for (std::size_t i = 0; i < sheet.rows.size(); ++i) {
    if (sheet.rows[i].cells[column] != std::to_string(start + i)) return false;
  }
  return true;
}

std::size_t count_common_names(std::span<const std::string_view> cells,
                               const std::map<std::string, std::size_t>& names) {
  return std::ranges::count_if(
      cells, [&](std::string_view cell) { return names.contains(normalize_sample_name(cell)); });
}

bool has_identifier_header(const SheetView& sheet, std::size_t column) {
  return !sheet.header.empty() && is_identifier_name(sheet.header[column]);
}

/// Returns whether `column` identifies subjects that have several samples each, as opposed to
/// sample names with an accidental duplicate.
bool is_group_column(const SheetView& sheet, std::size_t column) {
  return has_identifier_header(sheet, column) &&
         2 * std::set(std::from_range, sheet.get_column_cells(column)).size() <= sheet.rows.size();
}

/// A row counter that is not named as an identifier is a DataFrame's index, which does not identify
/// the samples.
bool is_row_index(const SheetView& sheet, std::size_t column) {
  return is_row_counter(sheet, column) && !has_identifier_header(sheet, column);
}

/// Returns the names in `column` without their common prefix and leading zeros: `X007` and `7` both
/// give `7`.
std::vector<std::string> get_name_stems(const SheetView& sheet, std::size_t column) {
  std::vector<std::string> stems;
  for (const SheetView::Row& row : sheet.rows)
    stems.push_back(normalize_sample_name(row.cells[column]));
  const std::string prefix = stems[0].substr(0, stems[0].find_first_of("0123456789"));
  if (std::ranges::all_of(stems,
                          [&](const std::string& stem) { return stem.starts_with(prefix); })) {
    for (std::string& stem : stems) stem.erase(0, stem.find_first_not_of('0', prefix.size()));
  }
  return stems;
}

/// Throws InputError if sample names contradict pairing the rows of the two files in order.
void check_row_order(const SheetView& table, const SheetView& labels, std::size_t class_column) {
  for (std::size_t table_column = 0; table_column < table.width(); ++table_column) {
    const bool table_has_names =
        (contains_row_names(table, table_column) || has_identifier_header(table, table_column)) &&
        !is_row_index(table, table_column);
    if (table_column > 0 && !table_has_names) continue;
    const std::vector table_stems = get_name_stems(table, table_column);
    for (std::size_t column = 0; column < labels.width(); ++column) {
      if (column == class_column) continue;
      const std::vector label_stems = get_name_stems(labels, column);
      const auto row = static_cast<std::size_t>(
          std::ranges::mismatch(table_stems, label_stems).in1 - table_stems.begin());
      if (row == table_stems.size()) continue;
      const bool labels_have_names = (labels.width() == 2 || contains_row_names(labels, column) ||
                                      has_identifier_header(labels, column)) &&
                                     !is_row_index(labels, column);
      const bool are_unique = are_all_distinct(table.get_column_cells(table_column)) &&
                              are_all_distinct(labels.get_column_cells(column));
      const bool have_same_header =
          table.format_column_name(table_column) == labels.format_column_name(column);
      const bool is_reordered = std::multiset(std::from_range, table_stems) ==
                                std::multiset(std::from_range, label_stems);
      if ((table_has_names && labels_have_names && (are_unique || have_same_header)) ||
          (is_reordered && (table_has_names || labels_have_names))) {
        refuse(
            "{}: the sample name '{}' differs from '{}' in {} of {}, and the files cannot be "
            "joined "
            "by name. Use the same unique names in both, or remove this column to pair the rows in "
            "order.",
            labels.format_location(labels.rows[row], column), labels.rows[row].cells[column],
            table.rows[row].cells[table_column], table.format_column_name(table_column),
            table.source);
      }
    }
  }
}

}  // namespace

bool are_all_distinct(std::vector<std::string_view> cells) {
  std::ranges::sort(cells);
  return std::ranges::adjacent_find(cells) == cells.end();
}

LabelFile::LabelFile(const std::filesystem::path& file,
                     const std::optional<std::string>& specified_class_column,
                     const std::vector<std::size_t>& possible_sample_counts)
    : sheet(read_sheet_view_or_column(file)) {
  if (sheet.rows.size() <= 2 && sheet.width() > 2) sheet.transpose();
  const bool has_class_header =
      std::ranges::any_of(sheet.rows[0].cells, [&](std::string_view cell) {
        return !looks_like_number(cell) &&
               (cell == specified_class_column || to_lowercase(cell) == "class" ||
                to_lowercase(cell) == "label");
      });
  if (has_class_header || detect_label_header(sheet, possible_sample_counts))
    sheet.extract_header();

  if (const auto found = specified_class_column
                             ? sheet.get_column_index(*specified_class_column)
                             : sheet.find_column(Sheet::default_class_column_names)) {
    class_column = *found;
  } else if (sheet.width() <= 2) {
    class_column = are_all_distinct(sheet.get_column_cells(sheet.width() - 1)) &&
                           !are_all_distinct(sheet.get_column_cells(0))
                       ? 0
                       : sheet.width() - 1;
  } else {
    const std::vector<std::string> first_row(sheet.rows[0].cells.begin(),
                                             sheet.rows[0].cells.end());
    refuse("{}: specify the class column with 'class_column'. The columns are: {}.", sheet.source,
           join_truncated(sheet.header.empty() ? first_row : sheet.header, 12));
  }
  for (const SheetView::Row& row : sheet.rows) {
    if (row.cells[class_column].empty())
      refuse("{}: the class is missing.", sheet.format_location(row, class_column));
  }

  if (!specified_class_column && sheet.rows.size() > 2 &&
      are_all_distinct(sheet.get_column_cells(class_column))) {
    refuse("{}: all cells of {} are distinct, so it contains names and not class labels.",
           sheet.source, sheet.format_column_name(class_column));
  }

  for (std::size_t column = 0; column < sheet.width(); ++column) {
    if (column == class_column) continue;
    std::map<std::string, std::size_t> rows;
    for (std::size_t i = 0; i < sheet.rows.size(); ++i)
      rows[normalize_sample_name(sheet.rows[i].cells[column])] = i;
    if (rows.size() == sheet.rows.size()) row_indices_by_name[column] = std::move(rows);
  }
  if (row_indices_by_name.empty() && sheet.width() == 2 &&
      !is_group_column(sheet, 1 - class_column)) {
    refuse("{}: {} must identify the samples, but has a duplicate name.", sheet.source,
           sheet.format_column_name(1 - class_column));
  }
}

std::optional<LabelFile::Join> LabelFile::find_join(const SheetView& table) const {
  constexpr std::size_t kLeadingColumnCount = 3;
  std::optional<Join> best;
  std::tuple<bool, int, std::size_t> best_sort_key;
  for (std::size_t table_column = 0; table_column < table.width(); ++table_column) {
    const std::string header_name =
        table.header.empty() ? "" : to_lowercase(table.header[table_column]);
    const bool has_names =
        contains_row_names(table, table_column) || has_identifier_header(table, table_column);
    for (const auto& [column, names] : row_indices_by_name) {
      const bool have_same_header = !header_name.empty() && !header_name.starts_with("unnamed: ") &&
                                    !sheet.header.empty() &&
                                    header_name == to_lowercase(sheet.header[column]);
      if (table_column >= kLeadingColumnCount && !has_names && !have_same_header) continue;
      const std::vector cells = table.get_column_cells(table_column);
      const std::size_t common_name_count = count_common_names(cells, names);
      const bool are_string_names = contains_row_names(table, table_column) &&
                                    !looks_like_number(cells[0]) &&
                                    !looks_like_number(names.begin()->first);
      if (!have_same_header && !are_string_names &&
          (2 * common_name_count <= cells.size() || !are_all_distinct(cells)))
        continue;
      const int non_counter_count =
          (is_row_counter(table, table_column) ? 0 : 1) + (is_row_counter(sheet, column) ? 0 : 1);
      const std::tuple sort_key(have_same_header, non_counter_count, common_name_count);
      if (best && sort_key <= best_sort_key) continue;
      best = {table_column, column};
      best_sort_key = sort_key;
    }
  }
  return best;
}

std::size_t LabelFile::count_known_names(std::span<const std::string_view> cells) const {
  std::size_t max_count = 0;
  for (const auto& [column, names] : row_indices_by_name) {
    if (!is_row_counter(sheet, column))
      max_count = std::max(max_count, count_common_names(cells, names));
  }
  return max_count;
}

std::vector<Collection::Attributes> LabelFile::get_attributes(
    const SheetView& table, const std::optional<Join>& join) const {
  if (!join && table.rows.size() != sheet.rows.size()) {
    refuse(
        "{}: the file has {}, but the table has {}. If the samples are its columns, specify "
        "'samples_along: last'; if its first row is a header, 'header: true'.",
        sheet.source, pluralize(sheet.rows.size(), "label"), pluralize(table.rows.size(), "row"));
  }
  // A join of two row indices pairs the rows in order too.
  const bool is_in_order = !join || (is_row_index(table, join->table_column) &&
                                     is_row_index(sheet, join->label_file_column));
  if (is_in_order && table.rows.size() == sheet.rows.size())
    check_row_order(table, sheet, class_column);
  std::vector<Collection::Attributes> attributes(table.rows.size());
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    std::size_t row = i;
    if (join) {
      const std::string_view name = table.rows[i].cells[join->table_column];
      const auto& names = row_indices_by_name.at(join->label_file_column);
      if (!names.contains(normalize_sample_name(name)))
        refuse("{}: {} has no sample '{}'.", sheet.source,
               sheet.format_column_name(join->label_file_column), name);
      row = names.at(normalize_sample_name(name));
    }
    const std::span cells = sheet.rows[row].cells;
    for (std::size_t column = 0; column < sheet.header.size(); ++column) {
      const bool is_attribute = column != class_column && !sheet.header[column].empty() &&
                                (!join || column != join->label_file_column);
      if (is_attribute) attributes[i][sheet.header[column]] = cells[column];
    }
    attributes[i]["class"] = normalize_class_label(cells[class_column]);
  }
  return attributes;
}
