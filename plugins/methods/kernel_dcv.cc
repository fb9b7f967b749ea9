#include <facelab/discriminant.h>
#include <facelab/kernel.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  return fit_with_kernel(training, settings, [&](const TrainingSet& mapped) {
    return make_projection_model(
        mapped, compute_class_mean_axes(mapped, require_null_space(mapped), false), settings);
  });
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "kernel-dcv",
          .summary = "Discriminative common vectors in a kernel's feature space",
          .manual =
              "Applies `dcv` to the training samples in the kernel's feature space (Cevikalp, "
              "Neamtu and Wilkes 2006). With the linear kernel, it is equivalent to `dcv`.",
          .parameters = {kDimensions, kKernel, kWidth, kGamma, kDegree},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_kernel_discriminant_memory},
          .title = "Kernel DCV"};
}
