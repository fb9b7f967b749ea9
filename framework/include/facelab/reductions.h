// Vectorized reductions of one probe's scores or distances, which have no NaN.

#pragma once

#include <span>

#include "facelab/types.h"

namespace facelab {

/// These three require at least one value.
double find_minimum(std::span<const double> values);
double find_maximum(std::span<const double> values);
Index find_argmax(std::span<const double> values);  ///< The index of the first maximum.

/// The number of `values` that are at most `bound`.
Index count_at_most(std::span<const double> values, double bound);

/// Converts the inner products x·y in `products` to ‖x − y‖², given each ‖x‖² in `norms` and ‖y‖².
void convert_to_squared_distances(std::span<double> products, const double* norms,
                                  double probe_norm);

/// Replaces each of `values` by its negated square root.
void negate_roots(std::span<double> values);

}  // namespace facelab
