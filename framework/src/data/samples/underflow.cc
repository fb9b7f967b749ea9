#include "data/samples/underflow.h"

#include "facelab/error.h"

namespace facelab {
namespace {

void check_differences(Index sample_count, const std::function<arma::vec(Index)>& get_sample) {
  // Its square leaves 28 decimal orders above the least normal double, for small eigenvalues.
  constexpr double kMinDifference = 1e-140;
  const arma::vec first = get_sample(0);
  double max_difference = 0;
  for (Index i = 1; i < sample_count && max_difference < kMinDifference; ++i)
    max_difference = std::max(max_difference, arma::norm(get_sample(i) - first, "inf"));
  if (max_difference == 0 || max_difference >= kMinDifference) return;
  decline(
      "the samples differ by at most {:.3g}, below the limit of {} at which squared distances "
      "underflow; multiply the values by a constant",
      max_difference, kMinDifference);
}

}  // namespace

void check_underflow(const arma::mat& samples) {
  check_differences(samples.n_cols, [&](Index i) -> arma::vec { return samples.col(i); });
}

void check_underflow(const Batch& samples) {
  if (samples.is_bytes()) return;
  check_differences(samples.size(),
                    [&](Index i) -> arma::vec { return samples.slice(i, 1).matrix(); });
}

}  // namespace facelab
