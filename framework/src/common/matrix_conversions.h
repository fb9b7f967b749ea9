// Conversions between Armadillo's types and the plain containers that are stored.

#pragma once

#include "common/domain/record.h"
#include "facelab/matrix.h"

namespace facelab {

inline arma::uvec to_uvec(const IndexList& indices) {
  return arma::conv_to<arma::uvec>::from(indices);
}

inline IndexList to_index_list(const arma::uvec& indices) {
  return {indices.begin(), indices.end()};
}

inline Array to_array(std::string name, const arma::mat& matrix) {
  return {std::move(name), matrix.n_rows, {matrix.begin(), matrix.end()}};
}

inline arma::mat to_matrix(const Array& array) {
  return {array.values.data(), array.row_count,
          array.row_count == 0 ? 0 : array.values.size() / array.row_count};
}

/// Returns the position of each of `values` in `sorted`, which is ascending and contains them.
inline arma::uvec find_positions(arma::uvec values, const arma::uvec& sorted) {
  for (Index& value : values) value = std::ranges::lower_bound(sorted, value) - sorted.begin();
  return values;
}

}  // namespace facelab
