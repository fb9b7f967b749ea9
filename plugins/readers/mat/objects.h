#pragma once

#include <facelab/arrays.h>

/// Returns a placeholder for the variable `name`, an object of the MATLAB class `class_name`, which
/// only MATLAB can read.
facelab::NamedArray make_unreadable_array(const std::string& name, const std::string& class_name);

/// A MAT-file without its objects (`string`, `categorical`, `table` and so on). matio reports
/// objects as corruption, and loses their names.
class FilteredMatFile {
 public:
  explicit FilteredMatFile(const std::string& original_path);
  ~FilteredMatFile();
  FilteredMatFile(const FilteredMatFile&) = delete;
  FilteredMatFile& operator=(const FilteredMatFile&) = delete;

  /// `original_path` if the file has no objects; otherwise the path of an in-memory copy.
  std::string path;
  std::vector<facelab::NamedArray> objects;  ///< A placeholder for each object that was removed.

 private:
  int copy_descriptor_ = -1;
};
