#include <facelab/discriminant.h>
#include <facelab/kernel.h>
#include <facelab/plugin.h>

using namespace facelab;

namespace {

Model fit(const TrainingSet& training, const Settings& settings, Random& /*random*/) {
  return fit_with_kernel(training, settings, [&](const TrainingSet& mapped) {
    return make_projection_model(mapped, compute_regularized_discriminants(mapped, settings),
                                 settings);
  });
}

}  // namespace

FACELAB_PLUGIN() {
  return {.name = "kernel-fisher",
          .summary = "Regularized discriminant analysis in a kernel's feature space",
          .manual =
              "Solves S_b w = λ (S_w + ρI) w, with wᵀ(S_w + ρI)w = 1, for the scatter matrices in "
              "the kernel's feature space. With the linear kernel, it is equivalent to `lda`.",
          .parameters = {kRegularization, kDimensions, kKernel, kWidth, kGamma, kDegree},
          .role = Method{.fit = fit,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_kernel_discriminant_memory},
          .title = "Kernel Fisher"};
}
