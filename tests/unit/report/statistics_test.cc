#include "measures/statistics.h"
#include "support/matrix_comparison.h"
#include "support/testing.h"

namespace facelab::test {
namespace {

TEST_CASE("The basic statistics match SciPy") {
  // ttest_1samp of 0.02, -0.01, 0.035, 0.015, 0.04, 0 and 0.025, and binomtest(241, 280).
  const arma::vec d = {0.02, -0.01, 0.035, 0.015, 0.04, 0, 0.025};
  CHECK(compute_t_test(arma::mean(d), {arma::var(d) / 7, 6}).p_value ==
        Approx(0.03929433940586852).epsilon(1e-12));
  CHECK(compute_wilson_interval(241 / 280.0, 280, 1e12, 0.05).high ==
        Approx(0.8964075223817729).epsilon(1e-9));
  CHECK(relative_error(arma::vec(adjust_p_values_holm(std::vector{0.04, 0.01, 0.03, 0.5}, 4)),
                       arma::vec{0.09, 0.04, 0.09, 0.5}) < 1e-15);
  CHECK(compute_normalized_area({{0.6, 0.2}, {0, 1}, {0.2, 0.8}}) ==
        Approx((0.2 * 0.9 + 0.4 * 0.5) / 0.6));
}

}  // namespace
}  // namespace facelab::test
