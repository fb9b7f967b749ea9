#include <facelab/plugin.h>

using namespace facelab;

namespace {

Rescaling rescale(const Moments& sample, const Settings& /*settings*/) {
  const double gain = sample.variance > 0 ? 1 / std::sqrt(sample.variance) : 0;
  return {gain, -gain * sample.mean};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "standardize",
          .summary = "Scales each sample to zero mean and unit variance",
          .manual =
              "A constant sample becomes all zeros. To scale each feature instead, use `z-score`.",
          .role = Preprocessor{.rescale = rescale},
          .title = "standardization"};
}
