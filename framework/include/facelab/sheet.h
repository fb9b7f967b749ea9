#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace facelab {

/// The cells of a delimited text file, such as CSV. Cells are trimmed strings, and all rows have
/// the same number of cells. Use Sheet or, for a large table, SheetView. Column indices are
/// 0-based.
template <class Cells>
struct BasicSheet {
  struct Row {
    std::size_t line = 0;  ///< The 1-based line number in the file.
    Cells cells;

    /// Returns whether the cells are 0, 1, 2, ..., like the default header of pandas.
    bool is_zero_based_sequence() const;
  };

  /// The names of the class column that are recognized if the user specifies none.
  static inline const std::vector<std::string> default_class_column_names = {"class", "label",
                                                                             "target"};

  std::string source;  ///< The file name, for messages.
  char delimiter = ',';
  std::vector<std::string> header{};  ///< Empty until extract_header() is called.
  std::vector<Row> rows{};            ///< Never empty.
  /// Empty unless the sheet is transposed. Then it has the line number of each column, and
  /// Row::line is a 1-based column number in the file.
  std::vector<std::size_t> column_lines{};

  std::size_t width() const { return rows.front().cells.size(); }

  /// Moves the first row to `header`. Throws InputError on a duplicate name, unless the sheet is
  /// transposed: gene lists repeat names, so the second `x` becomes `x.1`.
  void extract_header();
  /// Returns the index of the column named by the first element of `names` that is in the header,
  /// or nullopt. The comparison ignores case, and treats a space as an underscore.
  std::optional<std::size_t> find_column(const std::vector<std::string>& names) const;
  /// Returns the index of the column `name` or, if no column has that name, interprets `name` as a
  /// 1-based column number. Throws InputError if there is no such column.
  std::size_t get_column_index(const std::string& name) const;

  /// Returns the cell of each row at the index `column`.
  std::vector<typename Cells::value_type> get_column_cells(std::size_t column) const;

  /// Formats `column` for a message: `'width'` or, without a header, `column 2`.
  std::string format_column_name(std::size_t column) const;
  /// Formats the location of a cell for a message: `data.csv: row 7, column 2 (width)`. The row
  /// number is the line number in the file.
  std::string format_location(const Row& row, std::size_t column) const;
};

/// A sheet that owns a string for each cell.
using Sheet = BasicSheet<std::vector<std::string>>;

/// A sheet whose cells are views into the file's text, which `storage` keeps alive.
struct SheetView : BasicSheet<std::span<std::string_view>> {
  /// Exchanges rows and columns. Must be called before extract_header().
  void transpose();

  /// Moves `contents`, such as text or a list of cells, into `storage`, and returns a reference
  /// that remains valid for the lifetime of the sheet.
  template <class Contents>
  Contents& store(Contents contents) {
    return *static_cast<Contents*>(
        storage.emplace_back(std::make_shared<Contents>(std::move(contents))).get());
  }

  std::vector<std::shared_ptr<void>> storage{};
};

/// Parses `cell` as a number with a decimal point or a decimal comma, and no thousands separators.
/// Returns nullopt on failure.
std::optional<double> parse_decimal(std::string_view cell);

/// Parses the UTF-8 text `bytes`; `source` names it in messages. If `delimiter` is '\0', it is
/// detected: of tab, semicolon, comma, vertical bar and space, the one that gives the most rows of
/// equal width. Removes empty rows and columns, comments, and titles above the table. A header with
/// one cell too few, as R writes it, gets an empty first name. A header prefixed with `#`, as NumPy
/// writes it, has the prefix removed.
Sheet parse_sheet(std::string bytes, const std::string& source, char delimiter = '\0');
/// Reads `file`, which may be gzip-compressed, and parses it like parse_sheet().
Sheet read_sheet(const std::filesystem::path& file, char delimiter = '\0');
/// Like read_sheet(), but faster and in less memory.
SheetView read_sheet_view(const std::filesystem::path& file, char delimiter = '\0');
/// Like read_sheet_view(), but also accepts a file with a single column.
SheetView read_sheet_view_or_column(const std::filesystem::path& file);

}  // namespace facelab
