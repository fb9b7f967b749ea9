// A brute-force implementation of the verification measures.

#pragma once

#include "support/testing.h"

namespace facelab::test {

inline const std::vector<std::string> kVerificationMeasures = {
    "eer", "tar_at_far_0.1", "tar_at_far_0.01", "tar_at_far_0.001"};

/// Computes kVerificationMeasures by trying every score as the threshold. A true accept rate is NaN
/// if one false accept exceeds its false accept rate.
arma::vec compute_reference_measures(const arma::vec& genuine, const arma::vec& impostor);

}  // namespace facelab::test
