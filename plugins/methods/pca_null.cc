#include <facelab/discriminant.h>
#include <facelab/plugin.h>

using namespace facelab;

FACELAB_PLUGIN() {
  return {.name = "pca-null",
          .summary = "Null-space LDA after removing the null space of S_t",
          .manual =
              "The null space of S_t contains no class differences, so removing it first gives the "
              "basis of `null-space-lda` at a lower cost (Huang et al. 2002). Both plugins use "
              "this algorithm.",
          .parameters = {kDimensions},
          .role = Method{.fit = fit_in_null_space,
                         .invariant = always,
                         .nested = kDimensions.name,
                         .needs = estimate_discriminant_memory},
          .title = "PCA + null space"};
}
