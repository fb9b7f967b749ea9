#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

FACELAB_PLUGIN() {
  return {.name = "null-space-lda",
          .summary = "The eigenvectors of S_b in the null space of S_w",
          .manual =
              "Maximizes wᵀS_b w subject to S_w w = 0 and ‖w‖ = 1 (Chen et al. 2000). It spans the "
              "same subspace as `dcv`, so with all c − 1 dimensions their predictions are equal. "
              "Unlike `dcv`, it weights the classes by their size when it computes the axes.",
          .parameters = {kDimensions},
          .role = Method{.fit = fit_in_null_space,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_discriminant_memory},
          .title = "Null-space LDA"};
}
