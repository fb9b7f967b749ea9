// Numerical comparison of matrices and images.

#pragma once

#include "support/testing.h"

namespace facelab::test {

/// Returns max |x| over `values`, or NaN if any is NaN. Armadillo's max() ignores NaN.
double max_abs(const arma::mat& values);

/// Returns max_abs(actual − expected) / max_abs(expected), or 0 if they are equal.
double relative_error(const arma::mat& actual, const arma::mat& expected);

/// Returns relative_error() up to the sign of each column.
double relative_basis_error(const arma::mat& actual, const arma::mat& expected);

/// Whether the pixels of `a` equal `b` exactly.
bool has_pixels(const Image& a, const arma::fmat& b);

/// Returns Σ (i mod 17 + 1) · pixels[i], in storage order.
double compute_checksum(const arma::fmat& pixels);

}  // namespace facelab::test
