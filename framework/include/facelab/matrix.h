// Armadillo, and the types that are built directly on it. Samples are the columns of a matrix.

#pragma once

#include <armadillo>

#include <functional>
#include <type_traits>

#include "facelab/types.h"

namespace facelab {

static_assert(std::is_same_v<Index, arma::uword>);

/// Maps samples (input_count × sample_count) to features (output_count × sample_count). Each output
/// column depends on its own input column alone.
using Mapping = std::function<arma::mat(const arma::mat& samples)>;

}  // namespace facelab
