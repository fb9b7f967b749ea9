#pragma once

#include <facelab/collection.h>
#include <facelab/sheet.h>

bool are_all_distinct(std::vector<std::string_view> cells);

/// A separate file that contains the class labels of a table's samples.
struct LabelFile {
  /// Reads `file`. `specified_class_column` is the parameter `class_column`, if any.
  /// `possible_sample_counts` are the numbers of samples that the table could have, which help to
  /// detect a header.
  LabelFile(const std::filesystem::path& file,
            const std::optional<std::string>& specified_class_column,
            const std::vector<std::size_t>& possible_sample_counts);

  /// The indices of two columns that contain the same sample names.
  struct Join {
    std::size_t table_column;
    std::size_t label_file_column;
  };

  /// Returns the best pair of columns to join `table` with this file, or nullopt if either has no
  /// sample names. Pairs are ranked by having the same header, then by not being row counters, then
  /// by the number of common names.
  std::optional<Join> find_join(const facelab::SheetView& table) const;

  /// Returns how many of `cells` are sample names in this file. Row counters are not names here.
  std::size_t count_known_names(std::span<const std::string_view> cells) const;

  /// Returns the attributes of each row of `table`, including `class`. Without `join`, the rows of
  /// the two files are paired in order.
  std::vector<facelab::Collection::Attributes> get_attributes(
      const facelab::SheetView& table, const std::optional<Join>& join) const;

  facelab::SheetView sheet;
  std::size_t class_column = 0;
  /// For each column whose cells are all distinct, a map from the cell to its row index.
  std::map<std::size_t, std::map<std::string, std::size_t>> row_indices_by_name;
};
