#pragma once

#include "data/samples/batch.h"

namespace facelab {

/// Declines samples (one per column) that differ, but by so little that squared distances would
/// underflow and tie all classes. On ordinary data it reads only the first two samples.
void check_underflow(const arma::mat& samples);
void check_underflow(const Batch& samples);

}  // namespace facelab
