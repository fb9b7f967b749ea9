#pragma once

#include "data/samples/samples.h"
#include "facelab/sample_storage.h"

namespace facelab {

/// Storage for the samples `indices` of `samples`, which copies them only for matrix(). Bytes stay
/// bytes, and their sums and scatter matrix are exact.
std::shared_ptr<const SampleStorage> make_subset_storage(std::shared_ptr<const Samples> samples,
                                                         arma::uvec indices);

}  // namespace facelab
