#include <facelab/arrays.h>
#include <facelab/files.h>
#include <facelab/plugin.h>
#include <facelab/text.h>
#include <matio.h>

#include <boost/locale/encoding_utf.hpp>
#include <numeric>

#include "objects.h"

using namespace facelab;

namespace {

constexpr auto kPath = Path("path", "A MATLAB file (MAT-file) of version 5 or 7.3.").required();
constexpr auto kLabels =
    Text("labels", "The name of the array of class labels, which may be numbers or strings.")
        .derived(
            "gnd, y, label, labels or target, or else the only vector that matches the samples");

using VariablePtr = std::shared_ptr<matvar_t>;

/// matio continues after an error, and only logs it.
thread_local std::string last_matio_error;

/// The log handler. `Char` is `char` before matio 1.5.27, and `const char` from that version on.
template <class Char>
void record_matio_error(int level, Char* message) {
  if ((level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) != 0) last_matio_error = message;
}

/// Returns null if `type` is not numeric.
auto get_element_reader(matio_classes type) -> decltype(NamedArray::read_element) {
  switch (type) {
    case MAT_C_DOUBLE:
      return NamedArray::read_element_as<double>;
    case MAT_C_SINGLE:
      return NamedArray::read_element_as<float>;
    case MAT_C_INT8:
      return NamedArray::read_element_as<std::int8_t>;
    case MAT_C_UINT8:
      return NamedArray::read_element_as<std::uint8_t>;
    case MAT_C_INT16:
      return NamedArray::read_element_as<std::int16_t>;
    case MAT_C_UINT16:
      return NamedArray::read_element_as<std::uint16_t>;
    case MAT_C_INT32:
      return NamedArray::read_element_as<std::int32_t>;
    case MAT_C_UINT32:
      return NamedArray::read_element_as<std::uint32_t>;
    case MAT_C_INT64:
      return NamedArray::read_element_as<std::int64_t>;
    case MAT_C_UINT64:
      return NamedArray::read_element_as<std::uint64_t>;
    default:
      return nullptr;
  }
}

/// Returns the trimmed rows of the character matrix `variable` in UTF-8, or an empty list if it is
/// not a character matrix.
std::vector<std::string> read_char_rows(const matvar_t* variable) {
  if (variable == nullptr || variable->class_type != MAT_C_CHAR || variable->data == nullptr ||
      variable->rank != 2 || variable->dims[0] == 0) {
    return {};
  }
  const bool is_utf16 = variable->data_type == MAT_T_UINT16 || variable->data_type == MAT_T_UTF16;
  const auto* bytes = static_cast<const char*>(variable->data);
  const std::u16string code_units =
      is_utf16 ? std::u16string(static_cast<const char16_t*>(variable->data), variable->nbytes / 2)
               : boost::locale::conv::utf_to_utf<char16_t>(bytes, bytes + variable->nbytes);
  std::vector<std::u16string> utf16_rows(variable->dims[0]);
  if (utf16_rows.size() > 1 && code_units.size() != utf16_rows.size() * variable->dims[1])
    return {};
  for (std::size_t i = 0; i < code_units.size(); ++i)
    utf16_rows[i % utf16_rows.size()] += code_units[i];
  std::vector<std::string> rows;
  for (const std::u16string& row : utf16_rows)
    rows.emplace_back(trim(boost::locale::conv::utf_to_utf<char>(row)));
  return rows;
}

/// Returns the text or the scalar in `cell`, or an empty string if it contains anything else.
std::string read_cell_label(const matvar_t* cell) {
  const auto read_element =
      cell != nullptr && cell->isComplex == 0 ? get_element_reader(cell->class_type) : nullptr;
  if (read_element != nullptr && cell->nbytes == Mat_SizeOfClass(cell->class_type))
    return fmt::format("{}", read_element(cell->data, 0));
  return join(read_char_rows(cell));
}

/// In a version 7.3 file, matio reports the class of an object as MAT_C_EMPTY.
bool is_object(const matvar_t& variable) {
  return variable.class_type == MAT_C_OPAQUE || variable.class_type == MAT_C_OBJECT ||
         variable.class_type == MAT_C_EMPTY;
}

/// Appends `variable` to `arrays` or, for a scalar struct, its fields as `name.field`. `owner` is
/// the top-level variable, which owns the data.
void append_arrays(const VariablePtr& owner, matvar_t* variable, const std::string& name,
                   std::vector<NamedArray>& arrays) {
  if (variable != nullptr && is_object(*variable))
    arrays.push_back(make_unreadable_array(name, "object"));
  if (variable == nullptr || variable->data == nullptr || variable->isComplex != 0) return;
  NamedArray array{name, {variable->dims, variable->dims + variable->rank}};
  if (variable->class_type == MAT_C_STRUCT && array.size() == 1) {
    for (unsigned i = 0; i < Mat_VarGetNumberOfFields(variable); ++i) {
      append_arrays(owner, Mat_VarGetStructFieldByIndex(variable, i, 0),
                    name + "." + Mat_VarGetStructFieldnames(variable)[i], arrays);
    }
  } else if (variable->class_type == MAT_C_CELL) {
    for (Index i = 0; i < array.size(); ++i) {
      array.strings.push_back(read_cell_label(Mat_VarGetCell(variable, static_cast<int>(i))));
    }
    if (std::ranges::all_of(array.strings, &std::string::empty))
      array.unreadable_reason = "a cell array; stack its images with cat(3, ...)";
  } else if (variable->class_type == MAT_C_SPARSE) {
    array.unreadable_reason = "sparse; save it after full()";
    array.might_be_labels = std::ranges::contains(array.shape, 1);
  } else if (variable->class_type == MAT_C_CHAR) {
    array.strings = read_char_rows(variable);
    array.shape = {array.strings.size()};
  } else {
    array.read_element = get_element_reader(variable->class_type);
    array.data = {owner, variable->data};
    array.white = variable->isLogical != 0 ? 1 : variable->class_type == MAT_C_UINT8 ? 255 : 0;
    array.is_uint8 = variable->class_type == MAT_C_UINT8;
  }
  if (array.read_element != nullptr || !array.strings.empty() || !array.unreadable_reason.empty())
    arrays.push_back(std::move(array));
}

/// Returns the memory per element of `variable` after it is read. Each cell is a separate matvar_t,
/// even if it is empty.
double estimate_bytes_per_element(const matvar_t& variable) {
  constexpr double kCellBytes = 400;
  const bool has_cells = variable.class_type == MAT_C_CELL || variable.class_type == MAT_C_STRUCT;
  return has_cells ? kCellBytes : static_cast<double>(Mat_SizeOfClass(variable.class_type));
}

Collection read(const Settings& settings) {
  const std::string path = settings[kPath].string();
  if (!std::filesystem::is_regular_file(path)) refuse("{}: there is no such file.", path);
  if (std::filesystem::is_empty(path)) refuse("{}: the file is empty.", path);
  const FilteredMatFile filtered_file(path);
  Mat_LogInitFunc("facelab", record_matio_error);
  last_matio_error.clear();
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(
      Mat_Open(filtered_file.path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) refuse("{}: this is not a MATLAB file, or it is corrupted.", path);

  double total_bytes = 0;
  while (const VariablePtr info{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    total_bytes += std::accumulate(info->dims, info->dims + info->rank,
                                   estimate_bytes_per_element(*info), std::multiplies());
    if (total_bytes > kMaxUncompressedBytes) {
      refuse("{}: the decompressed size exceeds the limit of {} bytes.", path,
             kMaxUncompressedBytes);
    }
  }
  Mat_Rewind(file.get());
  std::vector<NamedArray> arrays = filtered_file.objects;
  while (const VariablePtr variable{Mat_VarReadNext(file.get()), Mat_VarFree}) {
    append_arrays(variable, variable.get(), variable->name != nullptr ? variable->name : "",
                  arrays);
  }
  if (!last_matio_error.empty())
    refuse("{}: the file is truncated or corrupted ({}).", path, last_matio_error);
  return make_collection(arrays, path, settings.find(kLabels), settings, true);
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "mat",
          .summary = "Samples and labels in a MATLAB file",
          .manual =
              "The samples are the rows or the columns of a matrix, or a stack of images. "
              "Flattened images are in column-major order, as MATLAB stores them.",
          .parameters = {kPath, kSamplesArrayName, kLabels, kMatrixClassColumn, kSamplesAxis,
                         kImageSize},
          .role = Reader{read}};
}
