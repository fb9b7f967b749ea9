#include "support/matrix_comparison.h"

namespace facelab::test {

double max_abs(const arma::mat& values) { return values.has_nan() ? NAN : arma::abs(values).max(); }

double relative_error(const arma::mat& actual, const arma::mat& expected) {
  const double difference = max_abs(actual - expected);
  return difference == 0 ? 0 : difference / max_abs(expected);
}

double relative_basis_error(const arma::mat& actual, const arma::mat& expected) {
  return relative_error(actual.each_row() % arma::sign(arma::sum(actual % expected)), expected);
}

bool has_pixels(const Image& a, const arma::fmat& b) {
  return arma::approx_equal(a.pixels, b, "absdiff", 0);
}

double compute_checksum(const arma::fmat& pixels) {
  double sum = 0;
  for (Index i = 0; i < pixels.n_elem; ++i) sum += pixels[i] * static_cast<double>(i % 17 + 1);
  return sum;
}

}  // namespace facelab::test
