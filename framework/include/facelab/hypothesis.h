#pragma once

#include <string>

#include "facelab/types.h"

namespace facelab {

/// The result of testing the null hypothesis that the subspace has `m` dimensions.
struct Hypothesis {
  std::string test;  ///< The name of the test.
  Index m = 0;
  double eigenvalue = 0;  ///< The (m + 1)-th largest.
  double statistic = 0;
  double degrees_of_freedom = 0;  ///< 0 if the test has none.
  double p_value = 0;
};

}  // namespace facelab
