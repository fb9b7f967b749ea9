#include <facelab/plugin.h>

using namespace facelab;

namespace {

Rescaling rescale(const Moments& sample, const Settings& /*settings*/) {
  const double squared_norm =
      static_cast<double>(sample.count) * (sample.variance + sample.mean * sample.mean);
  return {squared_norm > 0 ? 1 / std::sqrt(squared_norm) : 0, 0};
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "unit-length",
          .summary = "Scales each sample to unit Euclidean norm",
          .role = Preprocessor{.rescale = rescale},
          .title = "unit length"};
}
