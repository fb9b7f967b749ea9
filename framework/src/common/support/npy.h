#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace facelab {

/// Returns the 128-byte header of a `.npy` file in C order. `dtype` is a NumPy type string such as
/// `<f8`, and `shape` must have at least two axes.
inline std::string format_npy_header(std::string_view dtype,
                                     const std::vector<std::uint64_t>& shape) {
  const std::string fields = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", dtype, fmt::join(shape, ", "));
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", fields);
}

}  // namespace facelab
