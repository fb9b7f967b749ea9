#pragma once

// Support for readers of files that contain named arrays: selects the arrays of samples and labels,
// and detects whether the samples are images.

#include <cstring>
#include <memory>

#include "facelab/collection.h"
#include "facelab/parameter.h"

namespace facelab {

inline constexpr auto kSamplesArrayName =
    Text("samples", "The name of the array of samples.")
        .derived("the only array whose shape matches the labels");
inline constexpr auto kSamplesAxis =
    Choice("samples_along",
           "The axis that indexes the samples. In a matrix, `first` means one sample per row.")
        .among("first last")
        .derived("the axis whose length is the number of labels");
inline constexpr auto kImageSize =
    Text("size",
         "Width x height of the flattened images in a matrix, or `none` if the samples are not "
         "images.")
        .matching("none|[1-9][0-9]{0,4} ?[xX] ?[1-9][0-9]{0,4}", "32x32")
        .derived("detected from the similarity of neighboring pixels, if possible");

inline constexpr auto kMatrixClassColumn =
    Integer("class_column",
            "The 1-based index of the matrix column that contains the class labels. With "
            "`samples_along: last`, it is a row index.")
        .at_least(1)
        .derived("none; the labels are a separate array");

/// An n-dimensional numeric array, or a list of strings, from an input file.
struct NamedArray {
  std::string name{};
  std::vector<Index> shape{};
  bool is_column_major = true;
  std::shared_ptr<const void> data{};
  /// Returns the element of `data` at the linear index `index`. Null for an array of strings.
  double (*read_element)(const void* data, Index index){};
  std::vector<std::string> strings{};  ///< Empty for a numeric array.
  std::string unreadable_reason{};     ///< Empty if the array is readable.
  /// The maximum pixel value that the type implies: 255 for uint8, 1 for bool, otherwise 0.
  float white = 0;
  /// Set for an unreadable array whose shape is unknown or one-dimensional.
  bool might_be_labels = false;
  bool is_uint8 = false;  ///< If set, `data` can be copied without calling `read_element`.

  /// Returns a column-major array that owns `matrix`.
  static NamedArray from_matrix(std::string name, arma::mat matrix);

  /// Returns the number of elements.
  Index size() const;

  /// Implements `read_element` for elements of type T. `data` need not be aligned.
  template <class T>
  static double read_element_as(const void* data, Index index) {
    T value;
    std::memcpy(&value, static_cast<const char*>(data) + index * sizeof(T), sizeof(T));
    return static_cast<double>(value);
  }
};

/// Sets `collection.image` or `collection.features` from `array`, whose first or last axis must
/// have the length `collection.samples.size()`. Reads kSamplesAxis and kImageSize from `settings`.
/// If `is_flattened_by_column`, flattened images are in column-major order, as in MATLAB; otherwise
/// they are in row-major order.
void set_sample_values(Collection& collection, const NamedArray& array, const Settings& settings,
                       bool is_flattened_by_column);

/// Selects the samples and the labels among `arrays`, and returns them as a Collection.
/// `labels_name` names the array of labels, if the user specified it. Reads the four parameters
/// above from `settings`. For `is_flattened_by_column`, see set_sample_values(). Throws InputError,
/// prefixed with the file name `source`, if the selection is impossible or ambiguous.
Collection make_collection(const std::vector<NamedArray>& arrays, const std::string& source,
                           const std::optional<std::string>& labels_name, const Settings& settings,
                           bool is_flattened_by_column);

}  // namespace facelab
